"""Checking what clients send, with errors that name the path and the cause."""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta, timezone
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError
from pydantic_core import ErrorDetails

from core import limits
from core.errors import Refusal, TooLarge
from core.prose import near, shorten

SLUG = r"[a-z0-9][a-z0-9._-]*"
NO_NUL = r"^[^\x00]*$"  # PostgreSQL's text columns cannot hold one.
SHA256 = r"^[0-9a-fA-F]{64}$"
PATTERN_HINTS = {
    f"^{SLUG}$": "must be lower-case letters, digits, '.', '_' or '-', starting with a letter or digit",
    SHA256: "must be 64 hexadecimal digits",
    NO_NUL: "must not hold a NUL character",
}
MOST_FAULTS = 20
CHUNK = 2**20
# The zone of a time that was given without one. It is UTC in every way, but can be told apart with `is`.
ASSUMED_UTC = timezone(timedelta(0), "UTC")


def _in_utc(moment: datetime) -> datetime:
    if not 1970 <= moment.year <= 9000:
        raise ValueError("must lie between the years 1970 and 9000")
    if moment.tzinfo is None or moment.tzinfo is ASSUMED_UTC:
        return moment.replace(tzinfo=ASSUMED_UTC)
    return moment.astimezone(UTC)


Slug = Annotated[str, StringConstraints(pattern=f"^{SLUG}$", max_length=64)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=limits.NAME_CHARACTERS, pattern=NO_NUL)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.NOTE_CHARACTERS, pattern=NO_NUL)]
Sha256 = Annotated[str, StringConstraints(pattern=SHA256, to_lower=True)]
CellName = Annotated[str, StringConstraints(max_length=259, pattern=NO_NUL)]
Moment = Annotated[datetime, AfterValidator(_in_utc)]


class Strict(BaseModel):
    """Input in which an unknown key is an error: a misspelt one must not pass for an absent one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


M = TypeVar("M", bound=BaseModel)


def validated(model: type[M], data: Any, *, code: str = "invalid_request") -> M:
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise faulty(code, [_describe(fault, model, data) for fault in error.errors()]) from None


def faulty(code: str, faults: Sequence[str]) -> Refusal:
    more = [f"… and {len(faults) - MOST_FAULTS} more"] if len(faults) > MOST_FAULTS else []
    return Refusal(code, "\n".join([*faults[:MOST_FAULTS], *more]))


def load_json(text: str | bytes, **options: Any) -> Any:
    """Parse JSON. NaN is let through, since a judge's NaN is an unscored dimension, not a bad request."""
    try:
        return json.loads(text, **options)
    except RecursionError:
        raise too_deep() from None
    except ValueError as error:
        raise Refusal("invalid_json", f"Not valid JSON: {error}") from None


def load_request_json(body: str | bytes, **options: Any) -> Any:
    """Parse JSON that a client sent, unless it holds too many values."""
    if len(body) > limits.REQUEST_VALUES:
        text = body if isinstance(body, str) else body.decode(json.detect_encoding(body), "replace")
        if has_too_many_values(text):
            raise too_many_values()
    return load_json(body, **options)


def has_too_many_values(text: str) -> bool:
    """Count the values in JSON without building them: each follows a comma or a bracket that is in no string."""
    if _value_marks(text) <= limits.REQUEST_VALUES:
        return False
    text = text.replace("\\\\", "").replace('\\"', "")
    values = quotes = 0
    for start in range(0, len(text), CHUNK):
        pieces = text[start : start + CHUNK].split('"')
        values += _value_marks("".join(pieces[quotes % 2 :: 2]))
        quotes += len(pieces) - 1
        if values > limits.REQUEST_VALUES:
            return True
    return False


def _value_marks(text: str) -> int:
    return text.count(",") + text.count("[") + text.count("{")


def too_many_values() -> TooLarge:
    return TooLarge("body_too_large", f"The body is over the limit of {limits.REQUEST_VALUES:,} values.")


def nested_values(value: Any, depth: int = 0) -> Iterator[Any]:
    """Every value inside `value`, itself included; refuses nesting that nothing real needs."""
    if depth > limits.NESTING:
        raise too_deep()
    yield value
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from nested_values(inner, depth + 1)


def too_deep() -> Refusal:
    return Refusal("too_deep", f"Values are nested deeper than the limit of {limits.NESTING} levels.")


def _describe(fault: ErrorDetails, model: type[BaseModel], data: Any) -> str:
    path = _path(fault["loc"], data)
    context = fault.get("ctx", {})
    match fault["type"]:
        case "extra_forbidden":
            cause = "unknown key." + near(str(fault["loc"][-1]), _keys(model))
        case "missing":
            cause = "is required"
        case "model_type" | "dict_type" | "model_attributes_type":
            cause = "must be a mapping of keys to values"
        case "string_pattern_mismatch":
            cause = PATTERN_HINTS.get(context["pattern"], fault["msg"])
        case "value_error":
            cause = str(context["error"])
        case _:
            cause = f"{fault['msg']}, not {shorten(ascii(fault['input']), 40)}"
    return f"{path}: {cause}" if path else cause[0].upper() + cause[1:]


def _path(location: Sequence[int | str], data: Any) -> str:
    """The location as the author sees it, without the union members that pydantic adds to it."""
    path = ""
    for index, step in enumerate(location):
        if isinstance(data, list) and isinstance(step, int):
            path, data = f"{path}[{step}]", data[step]
        elif isinstance(data, dict) and step != data.get("type") and (step in data or index == len(location) - 1):
            path, data = f"{path}.{shorten(str(step))}", data.get(step)
    return path.removeprefix(".")


@cache
def _keys(model: type[BaseModel]) -> set[str]:
    schema = model.model_json_schema()
    parts = [schema, *schema.get("$defs", {}).values()]
    return {key for part in parts for key in part.get("properties", ())}

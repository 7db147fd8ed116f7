"""Finding the data inside a string, but only where decoding it loses nothing."""

import ast
import json
import warnings
from collections.abc import Iterator
from typing import Any

from core import limits

LONGEST_PYTHON_LITERAL, MOST_COMMAS, MOST_DECODED = 100_000, 50_000, 2_000


class Number(str):
    """A number as it was written: `1.50` is not shown as `1.5`."""


def within_reach(value: Any) -> Any:
    """Return a value, or its JSON text if it has too many members to walk through quickly."""
    text = _json(value) if isinstance(value, dict | list) else ""
    return text if text.count(",") > MOST_COMMAS else value


def decoded(value: Any) -> Any:
    """Return the JSON that a string holds, or the list or dict that Python printed into it; else the value itself."""
    if type(value) is not str:
        return value
    text = value.strip()
    if not text.startswith(("{", "[")) and not (text.startswith('"') and "\\" in text):
        return value
    if text.count(",") > MOST_COMMAS:
        return value
    for parse in (_from_json, _from_python):
        try:
            parsed = parse(text)
        except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
            continue
        return value if _is_too_deep(parsed) else decoded(parsed)
    return value


def _from_json(text: str) -> Any:
    return json.loads(
        text, object_pairs_hook=_without_repeats, parse_float=Number, parse_int=Number, parse_constant=Number
    )


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("A repeated key would hide one of its values.")
    return found


def _from_python(text: str) -> Any:
    """Read what pandas writes into a CSV cell for a list of passages or messages."""
    if len(text) > LONGEST_PYTHON_LITERAL:
        raise ValueError("Too long to parse quickly.")
    with warnings.catch_warnings(action="ignore"):
        parsed = ast.literal_eval(text)
    if repr(parsed) != text:
        raise ValueError("Python did not print this.")
    return _from_json(json.dumps(parsed))


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(limits.NESTING):
        level = [child for one in level if isinstance(one, dict | list) for child in _children(one)]
    return bool(level)


def _children(value: dict[str, Any] | list[Any]) -> Any:
    return value.values() if isinstance(value, dict) else value


def texts_in(value: Any) -> Iterator[str]:
    """Yield every key, string and number in a value, looking inside strings that hold data."""
    waiting, tries = [value], 0
    while waiting:
        one = waiting.pop()
        if isinstance(one, str) and one.lstrip().startswith(("{", "[", '"')) and tries < MOST_DECODED:
            one, tries = decoded(one), tries + 1
        if isinstance(one, dict):
            yield from one
        if isinstance(one, dict | list):
            waiting += _children(one)
        elif one is not None:
            yield str(one)


def on_one_line(value: Any) -> str:
    """Write a value as JSON, with its numbers as they were written."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{on_one_line(key)}: {on_one_line(one)}" for key, one in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(on_one_line, value)) + "]"
    if isinstance(value, Number) or type(value) in (int, float):
        return str(value)
    return _json(value)


_json = json.JSONEncoder(ensure_ascii=False).encode

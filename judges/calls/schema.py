"""The shape of a reported call, and the digests that identify it and its response."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator
from pydantic_core import PydanticSerializationError

from core import limits
from core.canonical import compact, digest, quick_json, timestamp
from core.errors import Refusal, TooLarge
from core.validation import ASSUMED_UTC, CellName, Moment, Name, Sha256, Strict, nested_values, validated
from judges.models import RESPONSE_PARTS
from judges.scales import as_text, folded

INVALID = "invalid_call"
NESTING = (dict, list)
SORTED_PARTS = sorted(RESPONSE_PARTS)
RESCORABLE = ("probe", "replay")
FURTHEST_BEHIND_UTC = timedelta(hours=12)

Mode = Literal["live", "test", "probe", "replay"]
Key = Annotated[Name, BeforeValidator(lambda raw: str(raw) if type(raw) is int else raw)]
Count = Annotated[int, Field(ge=0, le=limits.USAGE_AMOUNT)]
Amount = Annotated[float, Field(ge=0, le=limits.USAGE_AMOUNT)]


class Spend(Strict):
    """What one model used. A part that is left out is unknown, which is not zero."""

    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cost: Amount | None = None
    seconds: Amount | None = None


class Usage(Strict):
    producer: Spend | None = None
    judge: Spend | None = None

    def known(self) -> dict[str, dict[str, float]]:
        """Return the parts that were given, by who spent them."""
        return {who: parts for who, parts in self.model_dump(exclude_none=True).items() if parts}


class Probe(Strict):
    pair: Key
    kind: Literal["honest", "fabricated"]


class ReportedCall(Strict):
    id: Key
    cell: CellName
    model: Name
    mode: Mode
    scores: dict[str, Any] = Field(max_length=500)
    at: Moment | None = None

    input: Any = None
    context: Any = None
    output: Any = None
    grounding: Any = None
    url: str | None = None

    critique: str | None = None
    quotes: Any = None
    error: Any = None
    fingerprint: Sha256 | None = None
    prompt_sha256: Sha256 | None = None
    order_digest: Sha256 | None = None
    producer: Name | None = None
    group: Key | None = None
    tags: dict[Name, str | int | float | bool | None] | None = Field(None, max_length=50)
    checks: dict[Name, bool] | None = Field(None, max_length=200)
    absence: bool | None = None
    retry_of: Key | None = None
    picked: bool | None = None  # Judged for how it looked, and not at random.
    probe: Probe | None = None
    trace_id: Key | None = None
    usage: Usage | None = None

    @model_validator(mode="after")
    def _can_be_reviewed(self) -> Self:
        if self.output is None and not self.url:
            raise ValueError("give `output`, or a `url` where a reviewer can read it")
        if (self.mode == "probe") != (self.probe is not None):
            raise ValueError("`probe` and `mode: probe` go together")
        if self.probe and not self.input:
            raise ValueError("a probe needs its `input`, since each input counts once")
        return self

    def latest_time(self, now: datetime) -> datetime:
        """Return the latest moment at which the call may have been made."""
        if self.at is None or self.at.tzinfo is not ASSUMED_UTC:
            return min(self.at or now, now)
        rest_of_day = timedelta(days=self.at.time() == time.min)  # A bare date is read as its midnight.
        return min(self.at + rest_of_day + FURTHEST_BEHIND_UTC, now)


@dataclass(slots=True)
class Arrival:
    """A valid call, with everything that can be worked out before taking a lock."""

    call: ReportedCall
    body: str
    response_digest: str
    content_digest: str
    metadata: dict[str, Any]
    judge_text: dict[str, Any]

    @property
    def key(self) -> tuple[str, str, str]:
        return self.call.id, self.call.model, self.call.fingerprint or ""

    @property
    def claim(self) -> tuple[str, str | None, str | None, str | None]:
        """Which judge the call says that it came from."""
        return self.call.model, self.call.fingerprint, self.call.prompt_sha256, self.call.order_digest


def identify_response(given: Mapping[str, Any]) -> tuple[str, str]:
    """Give a response's stored text and its digest, from whichever of its parts are given."""
    parts = {name: value for name in SORTED_PARTS if (value := given.get(name)) is not None and value != ""}
    body = quick_json(parts) if set(map(type, parts.values())) == {str} else compact(parts)
    return body, digest("response", body)


def prepare(data: Any) -> Arrival:
    call = validated(ReportedCall, data, code=INVALID)
    for value in (
        call.input,
        call.context,
        call.output,
        call.grounding,
        *call.scores.values(),
        call.quotes,
        call.error,
    ):
        if isinstance(value, NESTING):
            list(nested_values(value))
    try:
        body, response_digest = identify_response(vars(call))
        metadata, judge_text = (
            _metadata(call),
            _present(critique=call.critique, quotes=call.quotes, error=call.error or None),
        )
        scores = {name: folded(raw) for name, raw in call.scores.items()}
        at = timestamp(call.at) if call.at else None
        rest = compact([call.mode, at, call.prompt_sha256, call.group, call.retry_of, scores, metadata, judge_text])
        rest += call.order_digest or ""  # Outside the list, whose form the digests of stored calls depend on.
        if len(body) + len(rest) > limits.CALL_CHARACTERS:
            raise TooLarge("call_too_large", f"A call's text is limited to {limits.CALL_CHARACTERS:,} characters.")
        # What follows is outside the digest, so a call that is sent again with or without it is a duplicate.
        if call.trace_id:
            metadata["trace_id"] = call.trace_id
        if call.usage and (usage := call.usage.known()):
            metadata["usage"] = usage
        if call.error and call.mode in RESCORABLE:
            metadata["errored"] = True  # It outlasts the error's text, which can be erased.
        return Arrival(call, body, response_digest, digest("call", response_digest + rest), metadata, judge_text)
    except (UnicodeEncodeError, PydanticSerializationError):
        raise Refusal(INVALID, "The call holds half of a surrogate pair, which is not text.") from None
    except ValueError:
        raise Refusal(INVALID, "Only a score may be NaN or infinite.") from None


def _metadata(call: ReportedCall) -> dict[str, Any]:
    tags = {name: as_text(value) for name, value in (call.tags or {}).items() if value is not None}
    # The input's digest is kept with the probe, so that pairs still count after its text is erased.
    probe = call.probe and call.probe.model_dump() | {"input": digest("input", compact(call.input))}
    given = _present(producer=call.producer, tags=tags, checks=call.checks, absence=call.absence, probe=probe)
    return given | {"picked": True} if call.picked else given


def _present(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value or value is False}

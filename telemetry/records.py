"""Spans and events, apart from how they were encoded."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from pydantic_core import from_json

from core.canonical import compact
from core.validation import has_too_many_values

Attributes = dict[str, Any]

OURS = "judgecert."
INDEXED = re.compile(r"(\d{1,9})\.(.+)", re.ASCII)


class SpanId(NamedTuple):
    trace: str
    span: str


@dataclass(slots=True)
class Event:
    """A log record, or an event on a span."""

    id: SpanId | None  # Of the span that it was emitted under.
    attributes: Attributes
    resource: Attributes
    at: datetime | None


@dataclass(slots=True)
class Span(Event):
    is_root: bool
    seconds: float | None
    links: list[SpanId]
    events: list[Event]

    @property
    def is_evaluator(self) -> bool:
        """Whether it traces a judge's work, so that its own output is a verdict and not a response."""
        return self.attributes.get("openinference.span.kind") == "EVALUATOR"


def our_fields(attributes: Attributes) -> Attributes:
    """Pick out the `judgecert.` attributes. Each names a field of a call."""
    return {key.removeprefix(OURS): value for key, value in attributes.items() if key.startswith(OURS)}


def decoded(value: Any) -> Any:
    """Read the JSON list or object in a string. Anything else, such as one that was cut short, stays as it is."""
    if not (isinstance(value, str) and value.lstrip().startswith(("[", "{"))) or has_too_many_values(value):
        return value
    try:
        compact(parsed := from_json(value))  # Refuses NaN, which no call may hold.
    except ValueError:
        return value
    return parsed


def indexed(attributes: Attributes, prefix: str) -> list[Attributes]:
    """Gather a list that was flattened into `prefix.0.key`, `prefix.1.key` and so on."""
    items: dict[int, Attributes] = {}
    for key, value in attributes.items():
        if key.startswith(f"{prefix}.") and (found := INDEXED.fullmatch(key, len(prefix) + 1)):
            items.setdefault(int(found[1]), {})[found[2]] = value
    return [item for _, item in sorted(items.items())]

"""What every reader yields, and how column names are compared."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from judges.scales import as_text


class GraderResult(NamedTuple):
    """What one grader in another tool said of one response."""

    name: str
    value: Any
    critique: str | None = None
    model: str | None = None
    at: Any = None
    by_scale: Mapping[str, Any] = {}  # The same verdict for a type of scale that `value` does not suit.
    by_code: bool = False
    failed: bool = False


class Row(NamedTuple):
    line: int
    values: dict[str, Any]
    fault: str = ""  # Why the row cannot be read. The rows around it still can.
    verdicts: Mapping[str, GraderResult] = {}  # By column, where the file is another tool's results.


@lru_cache(maxsize=4096)
def loosely(name: str) -> str:
    """A name without regard to case, spacing or punctuation, so that `Retry Of` finds `retry_of`."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


def lookup(values: Any, column: str) -> Any:
    """A column's value. In nested JSON, `a.b` names the key `b` inside `a`."""
    if not isinstance(values, dict):
        return None
    if column in values:
        return values[column]
    inner = (lookup(values[key], column[len(key) + 1 :]) for key in values if column.startswith(f"{key}."))
    return next((value for value in inner if value is not None), None)


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def text_at(values: Any, column: str) -> str:
    """A column's value as a key or a name; empty if there is none."""
    value = lookup(values, column)
    return "" if value is None else as_text(value).strip()


def flattened(values: dict[str, Any], prefix: str = "", depth: int = 3) -> Iterator[tuple[str, Any]]:
    """Every column of a row, with the keys of nested objects as `outer.inner`."""
    for key, value in values.items():
        yield prefix + key, value
        if isinstance(value, dict) and depth:
            yield from flattened(value, f"{prefix}{key}.", depth - 1)

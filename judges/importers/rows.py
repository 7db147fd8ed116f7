"""What every reader yields, and how its columns are named and found."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from judges.importers.nesting import opened
from judges.scales import as_text

DEEPEST = 7
LISTED_ITEMS = 3
LIST_STEP = re.compile(r"\.([0-9]{1,9}|last|all)(?=\.|$)")
SELF_MAPPING = ("tags", "checks")  # Whatever is listed inside these becomes part of the call.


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
    passed: bool | None = None  # Whether the tool itself counted it as a pass.
    threshold: float | None = None  # The tool's pass mark. Only `passed` tells which side of it is good.
    question: str | None = None  # What the grader was asked, where the tool keeps it.

    def with_mark(self, passed: Any, threshold: Any) -> "GraderResult":
        """Add what the file says of passing, as far as it is a boolean and a number."""
        is_number = type(threshold) in (int, float) and abs(threshold) <= 1e15  # Which NaN is not.
        marked = self._replace(threshold=threshold if is_number else None)
        if not isinstance(passed, bool):
            return marked
        return marked._replace(passed=passed, by_scale={**self.by_scale, "boolean": passed})


class Rating(NamedTuple):
    """What one person said of one response, in another tool."""

    name: str
    value: Any
    rater: str | None = None
    note: str | None = None


class Row(NamedTuple):
    line: int
    values: dict[str, Any]
    fault: str = ""  # Why the row cannot be read. The rows around it still can.
    verdicts: Mapping[str, GraderResult] = {}  # By column, where the file is another tool's results.
    ratings: Mapping[str, Sequence[Rating]] = {}  # Likewise. The column itself shows only the last.
    warnings: Sequence[str] = ()  # What is doubtful about it, in words that other rows can share.


@lru_cache(maxsize=4096)
def loosely(name: str) -> str:
    """A name without regard to case, spacing or punctuation, so that `Retry Of` finds `retry_of`."""
    return re.sub(r"[\W_]+", "", name.casefold()) or name.strip()


def lookup(values: Any, column: str) -> Any:
    """Find a column's value. `a.b` is the key `b` inside `a`; in a list, `b` is a position from 0, `last` or `all`."""
    values = opened(values)
    if isinstance(values, list):
        return _in_list(values, column)
    if not isinstance(values, dict):
        return None
    if column in values:
        return values[column]
    outer = (dot.start() for dot in re.finditer(r"\.", column) if column[: dot.start()] in values)
    inner = (lookup(values[column[:end]], column[end + 1 :]) for end in outer)
    return next((value for value in inner if value is not None), None)


def _in_list(items: list[Any], path: str) -> Any:
    step, _, rest = path.partition(".")
    if step == "all":
        return ([lookup(item, rest) for item in items] if rest else items) or None
    if not LIST_STEP.fullmatch(f".{step}"):
        return None
    position = max(len(items) - 1, 0) if step == "last" else int(step)
    if position >= len(items):
        return None
    return lookup(items[position], rest) if rest else items[position]


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def text_at(values: Any, column: str) -> str:
    """A column's value as a key or a name; empty if there is none."""
    value = lookup(values, column)
    return "" if value is None else as_text(value).strip()


def flattened(values: dict[str, Any], prefix: str = "", depth: int = DEEPEST) -> Iterator[tuple[str, Any]]:
    """Yield every column of a row, with what is nested in it under the paths that `lookup` takes.

    Of a list, only the first few items are given, and the last if it is an object.
    """
    for key, value in values.items():
        yield prefix + key, value
        inner = value if prefix + key in SELF_MAPPING or not depth else _by_step(opened(value))
        if isinstance(inner, dict) and depth:
            yield from flattened(inner, f"{prefix}{key}.", depth - 1)


def _by_step(value: Any) -> Any:
    if not isinstance(value, list) or not value:
        return value
    first = {str(position): item for position, item in enumerate(value[:LISTED_ITEMS])}
    return first | {"last": value[-1]} if isinstance(value[-1], dict) else first


def in_a_list(column: str) -> bool:
    return bool(LIST_STEP.search(column))


def reaches(path: str, columns: Collection[str]) -> bool:
    """Say whether a path leads into a list of these columns, although it may not be listed itself."""
    return in_a_list(path) and LIST_STEP.sub(".0", path) in {LIST_STEP.sub(".0", column) for column in columns}

"""What every reader yields, and how column names are compared."""

import re
from functools import lru_cache
from typing import Any, NamedTuple


class Row(NamedTuple):
    line: int
    values: dict[str, Any]
    fault: str = ""  # Why the row cannot be read. The rows around it still can.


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

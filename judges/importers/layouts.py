"""The rows inside one JSON object: pandas' layouts, a list under a key, or a list for each column."""

from collections.abc import Collection
from itertools import islice
from typing import Any, NamedTuple

from core.errors import Refusal
from judges.importers.names import OUTPUTS, is_familiar
from judges.importers.rows import flattened, loosely

Values = dict[str, Any]

WRAPPERS = ("calls", "labels", "rows", "data", "results", "records", "items", "traces")
MOST_KEYS = 1000


class Unpacked(NamedTuple):
    rows: list[Values]
    remark: str = ""


def unpacked(document: Values, *, known: bool) -> Unpacked:
    """Find the rows that a lone object stands for. One that is `known` as a tool's is not searched for a list."""
    found = _split(document) or _by_key(document) or (not known and _wrapped(document)) or _by_position(document)
    rows, remark = found or Unpacked([document])
    first = rows[0] if rows else {}
    # What is nested in a row may be as large as it likes, if there is any sign that this is a row.
    keys = first if found or known or "output" in document else flattened(first)
    if any(True for _ in islice(keys, MOST_KEYS, None)):
        detail = f"The file is one JSON object with over {MOST_KEYS:,} keys, and no table of rows is in it."
        raise Refusal("unreadable_file", detail)
    return Unpacked(rows, remark)


def _split(document: Values) -> Unpacked | None:
    names, data = document.get("columns"), document.get("data")
    if not isinstance(names, list) or not _all(list, data) or any(len(cells) != len(names) for cells in data or ()):
        return None
    rows = [dict(zip(map(str, names), cells, strict=True)) for cells in data or ()]
    index = document.get("index")
    return Unpacked(_indexed(index, rows) if isinstance(index, list) and len(index) == len(rows) else rows)


def _wrapped(document: Values) -> Unpacked | None:
    if "output" in document:
        return None
    lists = {key: inner for key, inner in document.items() if _all(dict, inner)}
    if usual := [key for key in WRAPPERS if key in lists]:
        return Unpacked(next(filter(None, (lists[key] for key in usual)), []))
    tables = [key for key, rows in lists.items() if rows and any(map(is_familiar, rows[0]))]
    if not tables and not any(map(is_familiar, document)):
        tables = [key for key, rows in lists.items() if len(rows) > 1]
    lengths = [len(one) if isinstance(one, list) else 0 for one in document.values()]
    if len(tables) != 1 or (len(lengths) > 1 and len(set(lengths)) == 1):  # Or it is one column among others.
        return None
    if _has_response(document) and not _has_response(lists[tables[0]][0]):
        return None  # One response, with a list of its own, such as its sources.
    return Unpacked(lists[tables[0]], f"Read the rows under {tables[0]!r}.")


def _has_response(values: Values) -> bool:
    return any(loosely(key) in OUTPUTS and isinstance(value, str) for key, value in values.items())


def _by_key(document: Values) -> Unpacked | None:
    """Read an object of objects, whose outer keys are either the columns or the rows."""
    inner = {key: value for key, value in document.items() if isinstance(value, dict) and value}
    first = next(iter(inner.values()), {}).keys()
    if len(inner) < 2 or not all(
        2 * len(first & one.keys()) >= max(len(first), len(one) / 2) for one in inner.values()
    ):
        return None
    keys = dict.fromkeys(key for one in inner.values() for key in one)
    numbered = 2 * sum(key.isdecimal() for key in keys) > len(keys)
    if len(inner) < len(document) and not numbered:  # Only beside a sure table is another value a mere note.
        return None
    if _as_columns(inner) < _as_columns(keys):
        return None if "output" in document else Unpacked(_indexed(list(inner), list(inner.values())))
    if not numbered and any(len(one) < len(keys) for one in inner.values()):
        return None
    return Unpacked(_indexed(list(keys), [{name: one.get(key) for name, one in inner.items()} for key in keys]))


def _as_columns(keys: Collection[str]) -> tuple[bool, int, int]:
    """Rank keys by how much they look like columns' names: not numbers, familiar, and few."""
    return not all(key.isdecimal() for key in keys), sum(map(is_familiar, keys)), -len(keys)


def _by_position(document: Values) -> Unpacked | None:
    columns = list(document.values())
    if len(columns) < 2 or not _all(list, columns) or all(_all(dict, cells) for cells in columns):
        return None
    if len(set(map(len, columns))) > 1:
        detail = "The file has a list for each column, but they differ in length, so its rows cannot be lined up."
        raise Refusal("unreadable_file", detail)
    return Unpacked([dict(zip(document, cells, strict=True)) for cells in zip(*columns, strict=True)])


def _indexed(labels: list[Any], rows: list[Values]) -> list[Values]:
    """Keep a data frame's index as a column. Numbers may be mere positions, so only names become the `id`."""
    texts = [str(label) for label in labels]
    if texts == [str(position) for position in range(len(rows))]:
        return rows
    are_ids = len(set(texts)) == len(texts) and not all(text.isdecimal() for text in texts)
    name = "id" if are_ids and not any(loosely(key) == "id" for key in rows[0]) else "index"
    return [{name: text} | row for text, row in zip(texts, rows, strict=True)]


def _all(kind: type, items: Any) -> bool:
    return isinstance(items, list) and all(isinstance(item, kind) for item in items)

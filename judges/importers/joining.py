"""Giving a row the response that its own file lacks: from a second file, or as a link."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

from core.errors import Refusal
from core.prose import shorten
from judges.importers.columns import describe, find_column, named
from judges.importers.rows import Row, text_at
from judges.importers.scratch import Scratch, scratch
from judges.importers.tables import Table

JOINED = "joined"
KEYS = ("span_id", "context.span_id", "id", "trace_id")
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")


class Join:
    """A second file's rows by key. Their columns are known as `joined.NAME`."""

    def __init__(self, table: Table, other: Table, on: str | None, index: Scratch) -> None:
        self.key, self.their_key = key_columns(table, other, on)
        self.name, self.index = other.path.name, index
        self.columns = [f"{JOINED}.{column}" for column in other.columns]
        for row in other:
            if key := text_at(row.values, self.their_key):
                index.add(key, row.values)

    def onto(self, row: Row) -> dict[str, Any]:
        found = self.index.get(key := key_of(row, self.key))
        if not found or any(values != found[0] for values in found):
            rows = "Several rows" if found else "No rows"
            raise Refusal("invalid_call", f"{rows} of {self.name} have the {self.their_key} {shorten(key)!r}.")
        return row.values | {JOINED: found[0]}


@contextmanager
def joining(table: Table, other: Table | None, on: str | None) -> Iterator[Join | None]:
    if on and other is None:
        raise Refusal("invalid_map", "--join-on needs a file to join. Give --join FILE.")
    with scratch() as index:
        yield Join(table, other, on, index) if other else None


def key_of(row: Row, column: str) -> str:
    key = text_at(row.values, column)
    return key.partition("#")[0] if row.verdicts else key  # A tool's repeats end in `#2`.


def key_columns(table: Table, other: Table, on: str | None) -> tuple[str, str]:
    """Find the column of each file by which their rows are matched."""
    ours, _, theirs = map(str.strip, (on or "").partition("="))
    if ours:
        return find_column(ours, table.columns), find_column(theirs or ours, other.columns)
    our_key, their_key = named("id", table.columns), next(filter(None, (named(k, other.columns) for k in KEYS)), None)
    if not our_key or not their_key:
        detail = f"It is not clear which columns match the rows of {other.path.name}. {describe(other.columns)}"
        raise Refusal("missing_column", detail, hint="Give --join-on COLUMN=COLUMN.", choice="join_on")
    return our_key, their_key


class Link:
    """A url with `{COLUMN}` in it."""

    def __init__(self, template: str, columns: Sequence[str]) -> None:
        self.template = template
        self.columns = {name: find_column(name, columns) for name in PLACEHOLDER.findall(template)}
        if not self.columns or not template.startswith(("http://", "https://")):
            raise Refusal("invalid_map", "A link must be an address with a column in it, such as https://host/t/{id}.")

    def to(self, values: dict[str, Any]) -> str:
        texts = {name: text_at(values, column) for name, column in self.columns.items()}
        if empty := [name for name, text in texts.items() if not text]:
            raise Refusal("invalid_call", f"url: the row has no {empty[0]!r}.")
        return PLACEHOLDER.sub(lambda found: quote(texts[found[1]], safe="", errors="replace"), self.template)

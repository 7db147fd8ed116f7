"""Ids for the rows of a file, such that importing it again adds nothing and no two different rows share one."""

from collections import Counter
from collections.abc import Iterable
from datetime import UTC
from typing import Any

from core.canonical import digest
from core.prose import count, listing, shorten
from core.sql import one_of
from core.validation import ASSUMED_UTC
from judges.importers.names import names_a_rater
from judges.importers.options import ON_REQUEST
from judges.importers.scratch import Scratch
from judges.importers.spellings import id_spellings
from judges.models import Call, Cell


def content_id(call: dict[str, Any]) -> str:
    """Make an id from a row's content. Stored ids depend on this exact form, in which an assumed zone is plain UTC."""
    if "at" in call and call["at"].tzinfo is ASSUMED_UTC:
        call = call | {"at": call["at"].replace(tzinfo=UTC)}
    return digest("row", ascii(sorted(item for item in call.items() if item[0] not in (*ON_REQUEST, "picked"))))[:24]


class Lookalikes:
    """Keeps apart rows that have the same content id because they differ only in columns that are not imported."""

    def __init__(self, seen: Scratch, imported: Iterable[str]) -> None:
        self.seen, self.imported = seen, set(imported)
        self.rows = 0
        self.columns: Counter[str] = Counter()

    def own_id(self, id: str, values: dict[str, Any]) -> str:
        """Give the first such row the id itself, and later ones `#2`, `#3`… on it. An exact repeat keeps its twin's."""
        cells = {column: hash(ascii(value)) for column, value in values.items() if column not in self.imported}
        whole = (id, hash(frozenset(cells.items())))
        if known := self.seen.get(whole):
            return str(known[0])
        if first := self.seen.get(id):
            differing = [column for column in cells if cells[column] != first[0].get(column)]
            if any(map(names_a_rater, differing)):  # The same call, beside another person's label.
                return id
            self.rows += 1
            self.columns.update(differing)
            own = f"{id}#{self.seen.count((id,)) + 2}"
            self.seen.add((id,), None)
        else:
            own = id
            self.seen.add(id, cells)
        self.seen.add(whole, own)
        return own

    @property
    def remarks(self) -> list[str]:
        if not self.rows:
            return []
        columns = listing(
            [repr(shorten(column, 40)) for column, _ in self.columns.most_common(3)] or ["those it lacks"]
        )
        return [
            f"{count(self.rows, 'row differs', 'rows differ')} from an earlier one only in columns that are not "
            f"imported, such as {columns}. Each is a call of its own, but reviewers cannot tell them apart: if one of "
            "those columns holds the request or the id, map it."
        ]


def adopt_stored_ids(calls: list[dict[str, Any]], cell: Cell) -> None:
    """Respell each id as the cell already holds it, so that `1.0` is a duplicate of `1` and not a second call."""
    spelt = [(call, spellings) for call in calls if len(spellings := id_spellings(call.get("id", ""))) > 1]
    if spelt:
        wanted = {spelling for _, spellings in spelt for spelling in spellings}
        stored = set(Call.objects.filter(one_of("given_id", wanted), cell=cell).values_list("given_id", flat=True))
        for call, spellings in spelt:
            call["id"] = next((spelling for spelling in spellings if spelling in stored), call["id"])

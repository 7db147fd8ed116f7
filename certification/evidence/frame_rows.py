"""Reading a frame. A review seldom gets far into it, so its rows are loaded only as they are reached."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

from certification.models import Candidacy
from core import sql

FIRST_LOAD = 64

SIZES = "SELECT count(*), count(earlier) FROM certification_framerow WHERE candidacy_id = %s"
ROWS = """
    SELECT position, response_id, call_id, flagged, twice, "group", earlier,
        (SELECT digest FROM judges_response WHERE id = response_id)
    FROM certification_framerow WHERE candidacy_id = %s AND position >= %s AND position < %s ORDER BY position
"""


class FramedCall(NamedTuple):
    position: int
    response_id: int
    call_id: int
    flagged: list[str]
    twice: bool
    group: str | None
    earlier: dict[str, bool] | None
    digest: str


class Frame(Sequence[FramedCall]):
    """A candidacy's frame, at the length that it had when this was made. Rows are only ever appended to a frame."""

    def __init__(self, candidacy: Candidacy) -> None:
        self._candidacy_id, self._rows = candidacy.pk, list[FramedCall]()
        sizes: tuple[int, int] = sql.run(SIZES, [candidacy.pk])[0] if candidacy.frozen_at else (0, 0)
        self._size, self.hand_picked = sizes

    def __len__(self) -> int:
        return self._size

    @overload
    def __getitem__(self, which: int) -> FramedCall: ...
    @overload
    def __getitem__(self, which: slice) -> list[FramedCall]: ...
    def __getitem__(self, which: int | slice) -> FramedCall | list[FramedCall]:
        positions = range(self._size)[which]
        if isinstance(positions, int):
            return self._first(positions + 1)[positions]
        rows = self._first(max(positions, default=-1) + 1)
        return [rows[position] for position in positions]

    def __iter__(self) -> Iterator[FramedCall]:
        return (self._first(position + 1)[position] for position in range(self._size))

    def _first(self, count: int) -> list[FramedCall]:
        """Give the rows that are loaded, which are at least the first `count`."""
        if count > (start := len(self._rows)):
            end = min(max(count, FIRST_LOAD, 3 * start), self._size)
            self._rows += map(_framed, sql.run(ROWS, [self._candidacy_id, start, end]))
        return self._rows


def _framed(row: tuple[Any, ...]) -> FramedCall:
    position, response, call, flagged, twice, group, earlier, digest = row
    return FramedCall(
        position, response, call, json.loads(flagged), twice, group, earlier and json.loads(earlier), digest
    )

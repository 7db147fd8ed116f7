"""Finding a table's header among the titles and notes above it."""

import re
from collections.abc import Sequence

from judges.importers.names import is_familiar
from judges.importers.rows import loosely

Cells = Sequence[str]

TELLING_NAMES = {"id", "input", "output", "url"}
MOST_TITLES = 12
LONGEST_NAME = 60
A_VALUE = re.compile(r"[\d\s.,:/%+TZ-]*\d[\d\s.,:/%+TZ-]*|(?i:true|false|yes|no|pass|fail)")


def header_index(lines: Sequence[tuple[int, Cells]]) -> int:
    """Pick the header among a file's first rows, which come with their line numbers and without the empty ones."""
    rows = [[cell.strip() for cell in cells] for _, cells in lines]
    at = _first_full(rows)
    for later in range(at + 1, min(at + MOST_TITLES, len(rows) - 1)):
        set_apart = lines[later][0] - lines[later - 1][0] > 1 and not any("\n" in cell for cell in rows[later - 1])
        if _is_better(rows[later], rows[at], rows[later + 1 :], set_apart=set_apart):
            at = later
    return at


def is_telling(cells: Cells) -> bool:
    return not TELLING_NAMES.isdisjoint(loosely(cell[:40]) for cell in cells) or _familiar(cells) > 1


def _first_full(rows: list[list[str]]) -> int:
    """Find the first row about as full as the table. Most titles are narrower."""
    fullness = [sum(map(bool, cells)) for cells in rows]
    typical = sorted(fullness)[len(rows) // 2]
    for index, cells in enumerate(rows):
        if (fullness[index] > 1 and is_telling(cells)) or fullness[index] >= typical - (typical > 3):
            return index
    return 0


def _is_better(row: Cells, present: Cells, below: Sequence[Cells], *, set_apart: bool) -> bool:
    """Say whether `row` is the header, and `present` only a wide title above it."""
    widths = sorted(map(_width, below))
    if not _could_be_names(row) or _width(row) < widths[len(widths) // 2]:
        return False
    if _familiar(row) > 1 or _familiar(present) > 1:
        return _familiar(row) > _familiar(present)
    is_title = set_apart or _width(present) < _width(row) or not _could_be_names(present)
    return is_title and _width(row) <= widths[-1] and _heads_values(row, below)


def _could_be_names(cells: Cells) -> bool:
    names = [cell for cell in cells if cell]
    wordy = all(len(name) <= LONGEST_NAME and not A_VALUE.fullmatch(name) and name[-1] != ":" for name in names)
    return wordy and len(set(names)) == len(names)


def _heads_values(row: Cells, below: Sequence[Cells]) -> bool:
    """Say whether one of the row's words stands above a column of numbers, dates or verdicts."""
    columns = ([cells[at] for cells in below if len(cells) > at and cells[at]] for at, name in enumerate(row) if name)
    return any(column and all(map(A_VALUE.fullmatch, column)) for column in columns)


def _familiar(cells: Cells) -> int:
    return sum(map(is_familiar, set(cells)))


def _width(cells: Cells) -> int:
    return max((number for number, cell in enumerate(cells, 1) if cell), default=0)

"""Spreadsheets, which are read whole."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date
from typing import IO, Any, NamedTuple

from core.errors import Refusal
from judges.importers.bounded import room_for
from judges.importers.grids import SAMPLE_ROWS, Line
from judges.importers.headers import is_telling
from judges.importers.rows import loosely

CHUNK = 2**22
FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]{1,3})(\d{1,7})"[^<>]*(?<!/)>\s*<(?!/)')
MOST_EMPTY_CELLS = 2**23
MARKUP = 8  # How much larger than its text a sheet's XML may be.


class Sheet(NamedTuple):
    name: str | None  # None where there was nothing to choose.
    names: list[str]
    lines: Iterator[Line]


def spreadsheet(stream: IO[bytes], sheet: str | None) -> Sheet:
    """Read the named sheet or, without a name, the only one that holds a table."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        _check_it_fits(stream)
        stream.seek(0)
        book = CalamineWorkbook.from_filelike(stream)
        sheets = {name: found for name in book.sheet_names if (found := book.get_sheet_by_name(name)).height}
    except (CalamineError, OSError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise Refusal("unreadable_file", f"The file is not a spreadsheet that can be read: {error}") from None
    if not sheets:
        return Sheet(None, [], iter(()))
    chosen = [name for name in sheets if sheet is None or loosely(name) == loosely(sheet)]
    if len(chosen) > 1:  # A cover sheet or a summary has none of the names that a table of calls has.
        tops = {name: sheets[name].to_python(nrows=SAMPLE_ROWS) for name in chosen}
        chosen = [name for name in chosen if any(is_telling([str(cell) for cell in row]) for row in tops[name])]
    if len(chosen) != 1:
        detail = f"The workbook has the sheets {', '.join(map(repr, sheets))}."
        raise Refusal("ambiguous_file", detail, hint="Choose one with --sheet.", choice="sheet", options=list(sheets))
    lines = ((number, [_as_typed(cell) for cell in row]) for number, row in enumerate(sheets[chosen[0]].iter_rows(), 1))
    return Sheet(chosen[0] if len(sheets) > 1 else None, list(sheets), lines)


def _check_it_fits(stream: IO[bytes]) -> None:
    """Calamine sets memory aside for every cell up to the furthest, and aborts the process if it cannot."""
    if not zipfile.is_zipfile(stream):
        return
    with zipfile.ZipFile(stream) as archive:
        members = archive.infolist()
        if sum(one.file_size for one in members) > MARKUP * room_for(sum(one.compress_size for one in members)):
            raise Refusal("unreadable_file", "The workbook unpacks to far more than its size. Save the sheet as CSV.")
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            filled, lowest, widest = 0, (0, b""), (0, b"")
            for letters, digits in _filled_cells(archive.open(name)):
                filled += 1
                lowest = max(lowest, (int(digits), letters + digits))
                widest = max(widest, (_column_number(letters), letters + digits))
            if lowest[0] * widest[0] > max(MOST_EMPTY_CELLS, 10 * filled):
                corners = " and ".join(dict.fromkeys(cell.decode() for _, cell in (lowest, widest)))
                detail = f"A sheet is nearly empty but reaches as far as {corners}. Delete the stray cells there."
                raise Refusal("unreadable_file", detail)


def _filled_cells(sheet: IO[bytes]) -> Iterator[tuple[bytes, bytes]]:
    overlap = b""
    while chunk := sheet.read(CHUNK):
        yield from FILLED_CELL.findall(overlap + chunk)
        overlap = chunk[-200:]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _as_typed(cell: Any) -> str:
    """A spreadsheet's cell as the text that a CSV of it would hold."""
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\r\n", "\n")

"""Tables whose rows are lists of cells: delimited text and spreadsheets."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from itertools import chain, islice
from typing import IO, Any

from core.errors import Refusal
from judges.importers.rows import Row, loosely

Line = tuple[int, list[str]]

DELIMITERS = ",;\t|"
SAMPLE_CHARACTERS = 2**22
SAMPLE_ROWS = 60
SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)
TELLING_NAMES = {"id", "input", "output", "url"}

csv.field_size_limit(2**26)


def delimited(text: IO[str]) -> Iterator[Row]:
    sample = text.read(SAMPLE_CHARACTERS) + text.readline()
    declared = SEP_LINE.match(sample)
    sample = sample[declared.end() :] if declared else sample
    delimiter = declared[1] if declared else max(DELIMITERS, key=lambda d: _fit(sample, d))
    # Spaces after delimiters are padding only if the header has them too.
    padded = f"{delimiter} " in next((line for line in io.StringIO(sample) if delimiter in line), "")
    reader = csv.reader(chain(io.StringIO(sample), text), delimiter=delimiter, strict=True, skipinitialspace=padded)
    return _under_header(_numbered(reader, first_line=2 if declared else 1))


def spreadsheet(stream: IO[bytes], sheet: str | None) -> tuple[str | None, Iterator[Row]]:
    """The name of the sheet that was read, where there were several, and its rows."""
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_filelike(stream)
        sheets = {name: found for name in book.sheet_names if (found := book.get_sheet_by_name(name)).height}
    except (CalamineError, OSError) as error:
        raise Refusal("unreadable_file", f"The file is not a spreadsheet that can be read: {error}") from None
    if not sheets:
        return None, iter(())
    chosen = [name for name in sheets if sheet is None or loosely(name) == loosely(sheet)]
    if len(chosen) > 1:  # A cover sheet or a summary has none of the names that a table of calls has.
        chosen = [name for name in chosen if any(map(_is_telling, sheets[name].to_python(nrows=SAMPLE_ROWS)))]
    if len(chosen) != 1:
        raise Refusal("ambiguous_file", f"Choose one of the sheets {', '.join(map(repr, sheets))} with --sheet.")
    lines = ((number, [_as_typed(cell) for cell in row]) for number, row in enumerate(sheets[chosen[0]].iter_rows(), 1))
    return chosen[0] if len(sheets) > 1 else None, _under_header(lines)


def _is_telling(cells: Iterable[Any]) -> bool:
    return not TELLING_NAMES.isdisjoint(loosely(str(cell)[:40]) for cell in cells)


def _as_typed(cell: Any) -> str:
    """A spreadsheet's cell as the text that a CSV of it would hold."""
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return str(cell).replace("\r\n", "\n")


def _fit(sample: str, delimiter: str) -> tuple[int, int]:
    """How many of the first rows split into the same number of cells, and that number."""
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        for cells in islice(csv.reader(io.StringIO(sample), delimiter=delimiter), SAMPLE_ROWS):
            widths[len(cells)] += len(cells) > 1
    return max(((rows, width) for width, rows in widths.items()), default=(0, 0))


def _numbered(reader: Any, first_line: int) -> Iterator[Line]:
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        raise Refusal(
            "unreadable_file", f"The row that starts on line {line} has a stray or unclosed quote ({error})."
        ) from None


def _under_header(lines: Iterable[Line]) -> Iterator[Row]:
    filled = (line for line in lines if any(cell.strip() for cell in line[1]))
    start = list(islice(filled, SAMPLE_ROWS))
    if not start:
        return
    at = _header_index([cells for _, cells in start])
    names = [cell.strip() for cell in start[at][1]]
    repeated = len(set(filter(None, names))) < len(list(filter(None, names)))
    for number, cells in chain(start[at + 1 :], filled):
        if any(cell.strip() for cell in cells[len(names) :]):
            yield Row(number, {}, f"It has {len(cells)} cells, and the header has {len(names)}.")
        elif cells != start[at][1]:  # Files joined end to end repeat their header.
            values = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
            values.pop("", None)
            if repeated:
                _check_copies_agree(names, cells, values)
            yield Row(number, values)


def _check_copies_agree(names: list[str], cells: list[str], values: dict[str, str]) -> None:
    """A data frame saved with its index has one column twice, which does no harm."""
    for name, cell in zip(names, cells, strict=False):
        if name and cell != values[name]:
            raise Refusal("ambiguous_file", f"Two columns are named {name!r}. Rename one of them.")


def _header_index(rows: list[list[str]]) -> int:
    """The first row about as full as the table. Titles and notes above it are narrower."""
    fullness = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    typical = sorted(fullness)[len(rows) // 2]
    for index, cells in enumerate(rows):
        named = fullness[index] > 1 and _is_telling(cells)
        if named or fullness[index] >= typical - (typical > 3):
            return index
    return 0

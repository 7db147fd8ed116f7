"""Tables whose rows are lists of cells, and delimited text, which is the commonest of them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import IO, Any

from core.errors import Refusal
from judges.importers.headers import header_index
from judges.importers.rows import Row

Line = tuple[int, list[str]]

DELIMITERS = ",;\t|"
SAMPLE_CHARACTERS = 2**22
SAMPLE_ROWS = 60
FENCE = "```"  # It ends a table that was copied from a chat.
SEP_LINE = re.compile(r'"?sep=(.)"?[,;\t]*\n', re.IGNORECASE)

csv.field_size_limit(2**26)


def delimited(text: IO[str], header: int | None) -> Iterator[Line]:
    """Split text into cells. What stands above a header whose line is given is not read, so it may be anything."""
    sample = text.readlines(SAMPLE_CHARACTERS)
    declared = SEP_LINE.match(sample[0]) if sample else None
    skipped = max((header or 1) - 1, bool(declared))
    lines, sample = islice(chain(sample, text), skipped, None), sample[skipped:]
    delimiter = declared[1] if declared else max(DELIMITERS, key=lambda d: _fit(sample, d))
    # Spaces after delimiters are padding only if the header has them too.
    padded = f"{delimiter} " in next((line for line in sample if delimiter in line), "")
    return _numbered(csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=padded), skipped + 1)


def under_header(lines: Iterable[Line], header: int | None) -> tuple[int | None, Iterator[Row]]:
    """Give the line of the header, which is found if it is not given, and the rows under it."""
    filled = (line for line in lines if line[0] >= (header or 0) and line[1] != [FENCE] and "".join(line[1]).strip())
    start = list(islice(filled, SAMPLE_ROWS))
    if header is not None and (not start or start[0][0] != header):
        detail = f"There is no header on line {header}."
        raise Refusal("unreadable_file", detail, hint="Give --header the line that an editor shows.", choice="header")
    if not start:
        return None, iter(())
    at = 0 if header else header_index(start)
    return start[at][0], _named(start[at][1], chain(start[at + 1 :], filled))


def _fit(sample: list[str], delimiter: str) -> tuple[float, int]:
    """What share of the first lines are in rows with the same number of cells, and that number.

    Lines are counted, since the wrong delimiter misses the quotes round a cell of several, and so finds more rows.
    """
    widths: Counter[int] = Counter()
    reader = csv.reader(sample, delimiter=delimiter)
    with suppress(csv.Error):
        for cells in islice(reader, SAMPLE_ROWS):
            widths[len(cells)] += reader.line_num - widths.total()
    return max(((lines / widths.total(), width) for width, lines in widths.items() if width > 1), default=(0, 0))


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


def _named(header: list[str], lines: Iterable[Line]) -> Iterator[Row]:
    names = [cell.strip() for cell in header]
    repeated = len(set(filter(None, names))) < len(list(filter(None, names)))
    for number, cells in lines:
        if any(cell.strip() for cell in cells[len(names) :]):
            yield Row(number, {}, f"It has {len(cells)} cells, and the header has {len(names)}.")
        elif cells != header:  # Files joined end to end repeat their header.
            values = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
            values.pop("", None)
            if repeated:
                _check_copies_agree(names, cells, values)
            yield Row(number, values)


def _check_copies_agree(names: list[str], cells: list[str], values: dict[str, str]) -> None:
    """A data frame saved with its index has one column twice, which does no harm."""
    for name, cell in zip(names, cells, strict=False):
        if name and cell != values[name]:
            raise Refusal("ambiguous_file", f"Two columns are named {name!r}. Rename one of them.", choice="header")

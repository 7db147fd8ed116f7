"""The one reader: a file as someone saved it goes in, and rows of named values come out."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import IO, cast

from core.encodings import WINDOWS, detect_encoding
from core.errors import Refusal
from judges.importers import parquet
from judges.importers.archives import inspect_archive
from judges.importers.bounded import BoundedText, room_for, whole
from judges.importers.documents import json_rows
from judges.importers.grids import Line, delimited, under_header
from judges.importers.layouts import unpacked
from judges.importers.pivoting import Pivot, find_pivot, pivoted
from judges.importers.rows import DEEPEST, Row, flattened, in_a_list
from judges.importers.tools.exports import Export
from judges.importers.tools.recognition import Tool, recognised, writer_of
from judges.importers.workbooks import spreadsheet

GZIP, ZIP, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
SAMPLE_ROWS = 1000
MOST_COLUMNS = 5000
MOST_WARNINGS = 10
NOTE_ABOVE_JSON = re.compile(r'\s*(```|//|/\*|#).*\n[\s\[]*\{\s*"')
NAME_THE_ENCODING = "Save it as UTF-8, or name its encoding with --encoding."


@dataclass
class Table:
    """Can be read any number of times. The arguments after `path` settle what the file leaves open."""

    path: Path
    encoding: str | None = None
    sheet: str | None = None
    header: int | None = None  # Its line, as an editor counts them.
    pivot: str | None = None  # METRIC=SCORE, the columns of a file with a row for each metric; or "none".
    bytes_read: int = 0
    # The rest is learnt by reading.
    writer: Tool | Export | None = field(default=None, init=False)
    sheets: list[str] = field(default_factory=list, init=False)
    header_line: int | None = field(default=None, init=False)
    _layout_remark: str = field(default="", init=False)
    _warnings: dict[str, int] = field(default_factory=dict, init=False)  # Each with the first line that gave it.

    def __iter__(self) -> Iterator[Row]:
        for row in pivoted(self._read(), self.pivoted) if self.pivoted else self._read():
            for warning in row.warnings:
                if len(self._warnings) < MOST_WARNINGS:
                    self._warnings.setdefault(warning, row.line)
            yield row

    @property
    def tool(self) -> Tool | None:
        """The tool whose results were rewritten as rows. There is none for an export that keeps its own columns."""
        return self.writer if isinstance(self.writer, Tool) else None

    @cached_property
    def pivoted(self) -> Pivot | None:
        """How the file's rows are gathered, if it has one for each metric."""
        return find_pivot(self._read, self.pivot)

    @property
    def sparse(self) -> bool:
        """Whether a row without a metric's column is one that the metric never ran on."""
        return bool(self.tool or self.pivoted)

    @cached_property
    def sample(self) -> list[Row]:
        rows = list(islice(self, SAMPLE_ROWS))
        if not rows:
            raise Refusal("empty_file", f"{self.path.name} has no rows.")
        if all(row.fault for row in rows):
            detail = f"No row can be read. Line {rows[0].line}: {rows[0].fault}"
            if self.header_line and not self.tool:
                hint = f"If line {self.header_line} is not the header, give --header LINE."
                raise Refusal("unreadable_file", detail, hint=hint, choice="header")
            raise Refusal("unreadable_file", detail)
        return rows

    @cached_property
    def columns(self) -> list[str]:
        """Without a header every row is read for them, since a key such as `error` may first appear on the last."""
        complete = len(self.sample) < SAMPLE_ROWS or (self.header_line and not self.writer and not self.pivoted)
        found: dict[str, None] = {}
        for row in self.sample if complete else self:
            nested = flattened(row.values, depth=DEEPEST if len(found) < MOST_COLUMNS else 0)
            found |= dict.fromkeys(chain((column for column, _ in islice(nested, MOST_COLUMNS)), row.values))
        return sorted(found | dict.fromkeys(filter(None, self.suggested.values())), key=in_a_list)

    @cached_property
    def suggested(self) -> dict[str, str]:
        """Which column holds each field, where the file is a known export that keeps its own columns."""
        sample = self.sample
        return self.writer.suggested(sample) if isinstance(self.writer, Export) and not self.pivoted else {}

    @property
    def remarks(self) -> list[str]:
        """How the file was read, where that is not obvious, and what is doubtful in the rows read so far."""
        found = [
            self.writer and f"Read as results from {self.writer.name}.",
            self.sheet and f"Read the sheet {self.sheet!r}.",
            self.encoding == WINDOWS and "Read as Windows-1252.",
            self._layout_remark,
            self.pivoted and self.pivoted.remark,
            *(f"warning: {warning} The first is line {line}." for warning, line in self._warnings.items()),
        ]
        return [remark for remark in found if isinstance(remark, str) and remark]

    def _read(self) -> Iterator[Row]:
        try:
            with ExitStack() as stack:
                file = stack.enter_context(self.path.open("rb"))
                self.writer, rows = recognised(self._rows(file, stack))
                for row in rows:
                    self.bytes_read = file.tell()
                    yield row
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise Refusal("unreadable_file", f"Cannot read {self.path.name}: {cause}.") from None
        except UnicodeError:
            detail = f"The file is not all {self.encoding}."
            raise Refusal("bad_encoding", detail, hint=NAME_THE_ENCODING, choice="encoding") from None

    def _rows(self, file: IO[bytes], stack: ExitStack) -> Iterator[Row]:
        room = room_for(self.path.stat().st_size)
        if _starts_with(file, GZIP):
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file)))
            if _starts_with(file, parquet.MAGIC, ZIP, OLD_EXCEL):  # These are not read from front to back.
                file = io.BytesIO(whole(file, room))
        if _starts_with(file, parquet.MAGIC + b"\x15"):
            return parquet.parquet_rows(file)
        if _starts_with(file, ZIP) and (samples := inspect_archive(file)):
            return samples
        if _starts_with(file, ZIP, OLD_EXCEL):
            self.sheet, self.sheets, lines = spreadsheet(file, self.sheet)
            return self._under_header(lines)
        self.encoding = _known(self.encoding) if self.encoding else detect_encoding(file)
        file.seek(0)
        text = stack.enter_context(BoundedText(file, self.encoding, room))
        opening = text.read(4096)
        text.seek(0)
        if NOTE_ABOVE_JSON.match(opening):
            raise Refusal("invalid_json", "The file starts with a comment or a code fence, which JSON cannot have.")
        if "".join(opening.split()).startswith(("{", "[{", "[]", "[[")):
            return self._unpacked(json_rows(text))
        return self._under_header(delimited(text, self.header))

    def _under_header(self, lines: Iterator[Line]) -> Iterator[Row]:
        self.header_line, rows = under_header(lines, self.header)
        if (self.header_line or 1) > 1:
            self._layout_remark = f"Took line {self.header_line} for the header."
        return rows

    def _unpacked(self, rows: Iterator[Row]) -> Iterator[Row]:
        """A lone object such as `{"calls": [...]}` stands for the rows in it, which are then numbered from 1."""
        first = list(islice(rows, 2))
        if len(first) != 1 or first[0].fault:
            return chain(first, rows)
        inner, self._layout_remark = unpacked(first[0].values, known=bool(writer_of(first[0].values)))
        return (Row(number, values) for number, values in enumerate(inner, 1))


def _starts_with(file: IO[bytes], *magic: bytes) -> bool:
    file.seek(0)
    head = file.read(8)
    file.seek(0)
    return head.startswith(magic)


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise Refusal("bad_encoding", f"There is no encoding {encoding!r}.", choice="encoding") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding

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
from judges.importers.archives import inspect_archive
from judges.importers.documents import json_rows
from judges.importers.grids import delimited, spreadsheet
from judges.importers.rows import DEEPEST, Row, flattened
from judges.importers.tools.recognition import Tool, recognised

GZIP, ZIP, OLD_EXCEL = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
SAMPLE_ROWS = 1000
MOST_COLUMNS = 5000
NOTE_ABOVE_JSON = re.compile(r'\s*(```|//|/\*|#).*\n[\s\[]*\{\s*"')
WRAPPERS = ("calls", "labels", "rows", "data", "results", "records", "items", "traces")


@dataclass
class Table:
    """Can be read any number of times. `encoding` and `sheet` settle what the file leaves open."""

    path: Path
    encoding: str | None = None
    sheet: str | None = None
    header: int | None = None
    pivot: str | None = None
    bytes_read: int = 0
    tool: Tool | None = field(default=None, init=False)
    _has_header: bool = field(default=False, init=False)

    def __iter__(self) -> Iterator[Row]:
        try:
            with ExitStack() as stack:
                file = stack.enter_context(self.path.open("rb"))
                self.tool, rows = recognised(self._rows(file, stack))
                for row in rows:
                    self.bytes_read = file.tell()
                    yield row
        except (OSError, EOFError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or error
            raise Refusal("unreadable_file", f"Cannot read {self.path.name}: {cause}.") from None
        except UnicodeError:
            detail = f"The file is not all {self.encoding}. Save it as UTF-8, or name its encoding with --encoding."
            raise Refusal("bad_encoding", detail) from None

    @cached_property
    def sample(self) -> list[Row]:
        rows = list(islice(self, SAMPLE_ROWS))
        if not rows:
            raise Refusal("empty_file", f"{self.path.name} has no rows.")
        if all(row.fault for row in rows):
            raise Refusal("unreadable_file", f"No row can be read. Line {rows[0].line}: {rows[0].fault}")
        return rows

    @cached_property
    def columns(self) -> list[str]:
        """Without a header every row is read for them, since a key such as `error` may first appear on the last."""
        found = dict.fromkeys(column for row in self.sample for column, _ in flattened(row.values))
        if len(self.sample) == SAMPLE_ROWS and (self.tool or not self._has_header):
            for row in self:
                found.update(flattened(row.values, depth=DEEPEST if len(found) < MOST_COLUMNS else 0))
        return list(found)

    @cached_property
    def suggested(self) -> dict[str, str]:
        """Which column holds each field, where the file is a known export that keeps its own columns."""
        return {}

    @property
    def remarks(self) -> list[str]:
        """How the file was read, where that is not obvious."""
        tool = [f"Read as results from {self.tool.name}."] if self.tool else []
        sheet = [f"Read the sheet {self.sheet!r}."] if self.sheet else []
        return tool + sheet + ["Read as Windows-1252."] * (self.encoding == WINDOWS)

    def _rows(self, file: IO[bytes], stack: ExitStack) -> Iterator[Row]:
        if _starts_with(file, GZIP):
            file = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=file)))
        if _starts_with(file, ZIP) and (samples := inspect_archive(file)):
            return samples
        if _starts_with(file, ZIP) or _starts_with(file, OLD_EXCEL):
            self._has_header = True
            file.seek(0)
            self.sheet, rows = spreadsheet(io.BytesIO(file.read()), self.sheet)
            return rows
        self.encoding = _known(self.encoding) if self.encoding else detect_encoding(file)
        file.seek(0)
        # Line ends are unified inside cells too, so that a response is the same however it was saved.
        text = stack.enter_context(io.TextIOWrapper(file, self.encoding, newline=None))
        opening = text.read(4096)
        text.seek(0)
        if NOTE_ABOVE_JSON.match(opening):
            raise Refusal("invalid_json", "The file starts with a comment or a code fence, which JSON cannot have.")
        if "".join(opening.split()).startswith(("{", "[{", "[]", "[[")):
            return _unwrapped(json_rows(text))
        self._has_header = True
        return delimited(text)


def _starts_with(file: IO[bytes], magic: bytes) -> bool:
    file.seek(0)
    head = file.read(len(magic))
    file.seek(0)
    return head == magic


def _known(encoding: str) -> str:
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise Refusal("bad_encoding", f"There is no encoding {encoding!r}.") from None
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding


def _unwrapped(rows: Iterator[Row]) -> Iterator[Row]:
    """A lone object such as `{"calls": [...]}` stands for the rows in it, which are then numbered from 1."""
    first = list(islice(rows, 2))
    if len(first) == 1 and "output" not in first[0].values:
        for key in WRAPPERS:
            inner = first[0].values.get(key)
            if isinstance(inner, list) and all(isinstance(item, dict) for item in inner):
                return (Row(number, item) for number, item in enumerate(inner, 1))
    return chain(first, rows)

"""Reading an export back, checking its chain and signature on the way. It needs no database."""

import codecs
import hashlib
import io
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydantic import BaseModel, ConfigDict

from core.ledger import chain
from core.ledger.faults import Fault, checking, expect
from core.ledger.keys import KEY_KINDS, is_signed
from core.ledger.lineage import Lineage

LONGEST_LINE = 2**28  # Far above the largest contract, and a bound on what a stray file can cost.
NOT_AN_EXPORT = (
    "This is not a judgecert history in JSON Lines. Give the file as it was exported: "
    "not CSV, not compressed, and with one object on each line."
)


class Shape(BaseModel):
    model_config = ConfigDict(strict=True)


class Header(Shape):
    cell: str | None
    since: str | None
    until: str | None
    first: int
    last: int


class Entry(Shape):
    seq: int
    at: str
    kind: str
    actor: str
    subject: str
    data: dict[str, Any]


class Checkpoint(Shape):
    size: int
    head: str
    lines: str
    at: str


class Link(NamedTuple):
    seq: int
    hash: str
    entry: Entry | None  # None for a stub.


class Reader:
    """Nothing that `links` yields is known to be signed until it has run to its end."""

    checkpoint: Checkpoint

    def __init__(self, file: io.BufferedReader) -> None:
        self.lineage = Lineage()
        self.size, self.head = 0, chain.GENESIS
        self._lines, self._digest = _lines(file), hashlib.sha256()
        number, line = next(self._lines, (1, ""))
        with checking(f"line {number}"):
            self.header = _header(line)
        self._digest.update(f"{line}\n".encode())

    def links(self) -> Iterator[Link]:
        for number, line in self._lines:
            with checking(f"line {number}, after entry {self.size}"):
                fields = _object(line)
                kind = fields["type"]
            if kind == "checkpoint":
                with checking("the checkpoint"):
                    self._close(fields)
                return
            with checking(f"entry {self.size + 1} (line {number})"):
                link = self._link(fields)
            self._digest.update(f"{line}\n".encode())
            self.size, self.head = link.seq, link.hash
            yield link
        raise Fault("The file ends with no signed checkpoint: it was truncated.", f"the end, after entry {self.size}")

    def _link(self, fields: dict[str, Any]) -> Link:
        seq, header = self.size + 1, self.header
        expect(fields["type"] in ("entry", "stub"), "The line is neither an entry, a stub nor the checkpoint.")
        expect(fields["seq"] == seq, f"Entry {fields['seq']!r:.20} is in its place: it was dropped or reordered.")
        whole, in_span = fields["type"] == "entry", header.first <= seq <= header.last
        content = chain.content_digest(fields["text"]) if whole else fields["content"]
        expect(fields["hash"] == chain.link(self.head, content), "Its hash does not follow: it was edited.")
        if not whole:
            expect(header.cell or not in_span, "Its text is left out, although the export's filter covers it.")
            return Link(seq, fields["hash"], None)
        entry = Entry.model_validate(_object(fields["text"]))
        expect(entry.seq == seq, f"Its text says that it is entry {entry.seq}.")
        if entry.kind in KEY_KINDS:
            self.lineage.follow(entry.kind, entry.data, seq=seq, head=self.head)
        else:
            expect(in_span, "It lies outside the entries that the header says are exported.")
        return Link(seq, fields["hash"], entry)

    def _close(self, fields: dict[str, Any]) -> None:
        expect(is_signed(fields["key"], fields["signature"], "checkpoint", fields["text"]), "Its signature is false.")
        signed = self.checkpoint = Checkpoint.model_validate(_object(fields["text"]))
        if signed.size > self.size:
            raise Fault(f"It is missing: the file was truncated from {signed.size} entries.", f"entry {self.size + 1}")
        same = (signed.size, signed.head) == (self.size, self.head)
        expect(same, "It signs another chain: entries were added, or rewritten and hashed again.")
        expect(
            signed.lines == self._digest.hexdigest(),
            "The lines are not those that were signed: the header was changed, an entry was turned into a stub, "
            "or the file was reformatted.",
        )
        self.lineage.end_with(fields["key"])
        if after := next(self._lines, None):
            raise Fault("It comes after the checkpoint, so nothing signs it.", f"line {after[0]}")


def _lines(file: io.BufferedReader) -> Iterator[tuple[int, str]]:
    """Without what Windows or an editor adds in passing, which changes no meaning."""
    wide = file.peek(2).startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = io.TextIOWrapper(file, "utf-16" if wide else "utf-8-sig", errors="replace")
    for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE), ""), 1):
        if stripped := line.strip(" \t\n"):
            yield number, stripped


def _header(line: str) -> Header:
    expect(line, "The file is empty.")
    try:
        fields = _object(line)
    except Fault:
        raise Fault(NOT_AN_EXPORT) from None
    expect(fields.get("type") not in ("entry", "stub", "checkpoint"), "The export's header is missing.")
    expect((fields.get("type"), fields.get("format")) == ("header", chain.FORMAT), NOT_AN_EXPORT)
    version = fields["version"]
    expect(version == chain.VERSION, f"This release reads version {chain.VERSION} of the format, not {version!r:.20}.")
    return Header.model_validate(fields)


def _object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text, object_pairs_hook=_unambiguous)
    except ValueError as error:
        raise Fault(f"It is not JSON, so it was truncated or damaged ({error}).") from None
    if not isinstance(value, dict):
        raise Fault("It is not a JSON object.")
    return value


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Parsers differ on which of two equal keys wins, so a reader could be shown one and the check the other."""
    fields = dict(pairs)
    expect(len(fields) == len(pairs), "It holds the same key twice.")
    return fields

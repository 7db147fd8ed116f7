"""The history as signed JSON Lines, or as CSV for reading. docs/export-format.md specifies the first."""

import csv
import hashlib
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Max, Min, Q, QuerySet
from django.utils import timezone

from core.canonical import compact, timestamp
from core.ledger import chain
from core.ledger.keys import KEY_KINDS, Signer
from core.ledger.rotation import current_signer
from core.ledger.writing import tip
from core.models import LedgerEntry

ROLE_KINDS = ("user.added", "user.roles_changed", "user.deactivated", "user.reactivated")
PAGE = 200
CSV_COLUMNS = ("seq", "at", "kind", "actor", "subject", "note", "data", "hash")
CSV_CELL = 32_000  # What a spreadsheet's cell can hold.
FORMULA_STARTS = tuple("=+-@\t\r\uff1d\uff0b\uff0d\uff20")  # East Asian versions take the full-width signs too.


@dataclass(frozen=True)
class Selection:
    """Which entries are wanted in full. A cell brings its surface's labels with it."""

    cell: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    @property
    def subjects(self) -> tuple[str, ...]:
        return (self.cell, self.cell.rpartition("/")[2]) if self.cell else ()

    def holds(self, entry: LedgerEntry) -> bool:
        return (
            (not self.cell or entry.subject in self.subjects)
            and (not self.since or entry.at >= self.since)
            and (not self.until or entry.at < self.until)
        )

    def entries(self) -> QuerySet[LedgerEntry]:
        limits = {"subject__in": self.subjects, "at__gte": self.since, "at__lt": self.until}
        return LedgerEntry.objects.filter(Q(**{name: value for name, value in limits.items() if value}))


def json_lines(selection: Selection) -> Iterator[str]:
    """Not itself a generator, so that a wrong key is refused before the first byte is sent."""
    with transaction.atomic():  # Under the ledger's lock, so no rotation can come between the two.
        signer, (size, head) = current_signer(), tip()
    return _signed_lines(selection, signer, size, head)


def _signed_lines(selection: Selection, signer: Signer, size: int, head: str) -> Iterator[str]:
    lines = hashlib.sha256()

    def line(**fields: Any) -> str:
        text = json.dumps(fields, ensure_ascii=True, separators=(",", ":")) + "\n"
        lines.update(text.encode())
        return text

    since, until = (timestamp(moment) if moment else None for moment in (selection.since, selection.until))
    first, last = _span(selection, size)
    asked = {"cell": selection.cell, "since": since, "until": until, "first": first, "last": last}
    yield line(type="header", format=chain.FORMAT, version=chain.VERSION, **asked)
    for entry in _in_order(LedgerEntry.objects.all(), size):
        # Beside what was asked for, a verifier needs to know who could approve, and every key.
        relevant = Selection(selection.cell).holds(entry) or entry.kind in ROLE_KINDS
        if (relevant and first <= entry.seq <= last) or entry.kind in KEY_KINDS:
            yield line(type="entry", seq=entry.seq, hash=entry.hash, text=entry.text)
        else:
            yield line(type="stub", seq=entry.seq, hash=entry.hash, content=chain.content_digest(entry.text))
    # `lines` is signed too, so that nobody can turn an awkward entry into a stub afterwards.
    text = compact({"size": size, "head": head, "lines": lines.hexdigest(), "at": timestamp(timezone.now())})
    yield line(type="checkpoint", text=text, key=signer.public_key, signature=signer.sign("checkpoint", text))


def _span(selection: Selection, size: int) -> tuple[int, int]:
    """The dates as one unbroken run of entries, so that a clock that stepped back leaves no hole in it."""
    dated = Selection(None, selection.since, selection.until).entries().filter(seq__lte=size)
    ends = dated.aggregate(first=Min("seq"), last=Max("seq"))
    return ends["first"] or 1, ends["last"] or 0


def csv_lines(selection: Selection) -> Iterator[str]:
    yield "\N{BYTE ORDER MARK}" + _csv_line(CSV_COLUMNS)  # Without the mark, Excel garbles what is not ASCII.
    for entry in _in_order(selection.entries(), tip()[0]):
        fields = json.loads(entry.text)
        data = fields["data"]
        note = data.get("note") or data.get("detail") or data.get("confirmation", {}).get("note") or ""
        fields |= {"note": note, "data": compact(data), "hash": entry.hash}
        yield _csv_line(tuple(str(fields[column]) for column in CSV_COLUMNS))


def _in_order(entries: QuerySet[LedgerEntry], end: int) -> Iterator[LedgerEntry]:
    """A page at a time, so that neither memory nor a transaction grows with the ledger."""
    last = 0
    while page := list(entries.filter(seq__gt=last, seq__lte=end).order_by("seq")[:PAGE]):
        yield from page
        last = page[-1].seq


def _csv_line(cells: tuple[str, ...]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_ALL).writerow(map(_as_plain_text, cells))
    return line.getvalue()


def _as_plain_text(cell: str) -> str:
    cell = cell if len(cell) <= CSV_CELL else cell[:CSV_CELL] + "… (the rest is in the JSON Lines export)"
    return f"'{cell}" if cell.startswith(FORMULA_STARTS) or cell.lstrip().startswith(FORMULA_STARTS) else cell

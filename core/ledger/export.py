"""The history as signed JSON Lines, or as CSV for reading. docs/export-format.md specifies the first."""

import csv
import hashlib
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from core.canonical import compact, timestamp
from core.ledger import chain
from core.ledger.keys import site_signer
from core.models import LedgerEntry

FORMAT, VERSION = "judgecert-history", 1
PAGE = 200
CSV_COLUMNS = ("seq", "at", "kind", "actor", "subject", "note", "data", "hash")
CSV_CELL = 32_000  # What a spreadsheet's cell can hold.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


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
    signer, lines = site_signer(), hashlib.sha256()

    def line(**fields: Any) -> str:
        text = json.dumps(fields, ensure_ascii=True, separators=(",", ":")) + "\n"
        lines.update(text.encode())
        return text

    since, until = (timestamp(moment) if moment else None for moment in (selection.since, selection.until))
    yield line(type="header", format=FORMAT, version=VERSION, cell=selection.cell, since=since, until=until)
    size, head = 0, chain.GENESIS
    for entry in _in_order(LedgerEntry.objects.all()):
        size, head = entry.seq, entry.hash
        if selection.holds(entry) or entry.kind.startswith("key."):  # A verifier always needs the keys.
            yield line(type="entry", seq=size, hash=head, text=entry.text)
        else:
            yield line(type="stub", seq=size, hash=head, content=chain.content_digest(entry.text))
    # `lines` is signed too, so that nobody can turn an awkward entry into a stub afterwards.
    text = compact({"size": size, "head": head, "lines": lines.hexdigest(), "at": timestamp(timezone.now())})
    yield line(type="checkpoint", text=text, key=signer.public_key, signature=signer.sign("checkpoint", text))


def csv_lines(selection: Selection) -> Iterator[str]:
    yield "\N{BYTE ORDER MARK}" + _csv_line(CSV_COLUMNS)  # Without the mark, Excel garbles what is not ASCII.
    for entry in _in_order(selection.entries()):
        fields = json.loads(entry.text)
        data = fields["data"]
        note = data.get("note") or data.get("detail") or data.get("confirmation", {}).get("note") or ""
        fields |= {"note": note, "data": compact(data), "hash": entry.hash}
        yield _csv_line(tuple(str(fields[column]) for column in CSV_COLUMNS))


def _in_order(entries: QuerySet[LedgerEntry]) -> Iterator[LedgerEntry]:
    """Those that exist now, a page at a time, so that neither memory nor a transaction grows with the ledger."""
    end = LedgerEntry.objects.order_by("-seq").values_list("seq", flat=True).first() or 0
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

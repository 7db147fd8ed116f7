"""Importing a table of calls, a batch at a time. Running it again, or after an interruption, adds nothing twice."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.db import transaction

from core import limits
from core.errors import Refusal
from core.prose import count, listing, shorten
from judges.calls.ingest import ingest
from judges.calls.receipts import Batch
from judges.importers.mapping import Mapper, Options
from judges.importers.rows import Row
from judges.importers.spellings import Ambiguous
from judges.importers.tables import Table
from judges.models import Cell

MOST_LISTED = 200
SAMPLE_VALUES = 4


@dataclass
class Refused:
    """Rows that were refused. All are counted; the first few are kept, so that memory stays flat."""

    total: int = 0
    listed: list[tuple[int, str]] = field(default_factory=list)

    def add(self, line: int, reason: str) -> None:
        self.total += 1
        if len(self.listed) < MOST_LISTED:
            self.listed.append((line, reason.replace("\n", "; ")))

    def lines(self) -> list[str]:
        rest = self.total - len(self.listed)
        return [f"line {line}: {why}" for line, why in sorted(self.listed)] + ([f"… and {rest:,} more"] if rest else [])


@dataclass
class Imported:
    new: int = 0
    duplicates: int = 0
    unscored: int = 0
    mismatched: int = 0
    refused: Refused = field(default_factory=Refused)
    remarks: list[str] = field(default_factory=list)
    notices: Counter[str] = field(default_factory=Counter)
    unscored_by_dimension: Counter[str] = field(default_factory=Counter)
    unread: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))

    @property
    def summary(self) -> str:
        return (
            f"{self.new:,} new, {count(self.duplicates, 'duplicate')}, "
            f"{self.unscored:,} unscored, {self.refused.total:,} refused"
        )

    @property
    def warnings(self) -> list[str]:
        found = [f"{count(calls, 'call')}: {detail}" for detail, calls in self.notices.most_common(10)]
        for name, times in self.unscored_by_dimension.items():
            if times * 2 > self.new - self.mismatched:
                values = listing(sorted(self.unread[name]), "or")
                found.append(
                    f"{name!r} is unscored in {count(times, 'row')}, with values such as {values}. "
                    "Check its scale and column."
                )
        return found


def import_calls(
    table: Table, cell: Cell, options: Options, *, dry_run: bool = False, progress: Callable[[], None] = lambda: None
) -> Imported:
    mapper = Mapper(table, cell, options)
    result = Imported(remarks=table.remarks)
    calls = _mapped(table, mapper, result.refused)
    try:
        while chunk := list(islice(calls, limits.BATCH_CALLS)):
            with transaction.atomic():
                batch = ingest([call for _, call in chunk])
                transaction.set_rollback(dry_run)
            _add(result, batch, [line for line, _ in chunk], list(mapper.dimensions))
            progress()
    except Refusal as refusal:
        kept = f" The {count(result.new, 'call')} before it are kept; importing again adds nothing twice."
        raise Refusal(refusal.code, refusal.detail + (kept if result.new and not dry_run else "")) from None
    return result


def _mapped(rows: Iterable[Row], mapper: Mapper, refused: Refused) -> Iterator[tuple[int, dict[str, Any]]]:
    for row in rows:
        try:
            yield row.line, mapper.call(row)
        except Ambiguous as doubt:
            raise Ambiguous(f"Line {row.line}: {doubt.detail}") from None
        except Refusal as refusal:
            refused.add(row.line, refusal.detail)


def _add(result: Imported, batch: Batch, lines: list[int], dimensions: list[str]) -> None:
    result.new += len(batch.new)
    result.duplicates += len(batch.duplicates)
    for index, refusal in batch.refusals.items():
        result.refused.add(lines[index], refusal.detail)
    for (code, _, detail), calls in batch.notices.items():
        if code != "unscored" and (detail in result.notices or len(result.notices) < MOST_LISTED):
            result.notices[detail] += calls
    for call in batch.new.values():
        missing = [] if call.mismatch else [name for name in dimensions if name not in call.scores]
        result.mismatched += bool(call.mismatch)
        result.unscored += bool(missing)
        result.unscored_by_dimension.update(missing)
        for name in missing:
            if len(result.unread[name]) < SAMPLE_VALUES:
                result.unread[name].add(repr(shorten(call.words.get("unread", {}).get(name, ""), 30)))

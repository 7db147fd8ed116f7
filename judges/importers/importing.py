"""Importing a table of calls, a batch at a time. Running it again, or after an interruption, adds nothing twice."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction

from core import limits
from core.errors import Conflict, Refusal
from core.ledger.writing import SYSTEM
from core.prose import count, listing, shorten
from judges.calls.ingest import read_calls, record_calls
from judges.calls.matching import FALLBACK, explain_mismatch
from judges.calls.receipts import Batch, Loss
from judges.calls.warnings import add_warnings
from judges.calls.withdrawing import finish_withdrawals
from judges.cells import last_call_id
from judges.importers.ids import Lookalikes, adopt_stored_ids
from judges.importers.joining import joining
from judges.importers.mapping import VERBATIM, Mapper, Options
from judges.importers.recording import Recorder
from judges.importers.rows import Row
from judges.importers.scratch import Scratch, scratch
from judges.importers.spellings import Ambiguous
from judges.importers.tables import Table
from judges.models import Cell, Import
from judges.scales import as_text

Numbered = tuple[int, dict[str, Any]]

BATCH_CHARACTERS = 2**23
MOST_CAUSES = 3
MOST_LISTED = 200
SAMPLE_VALUES = 4


@dataclass
class Refused:
    """Rows that were refused. All are counted; the first few are kept, so that memory stays flat."""

    total: int = 0
    listed: list[tuple[int, str]] = field(default_factory=list)
    causes: list[tuple[int, str]] = field(default_factory=list)  # The same, without hints for the command line.

    def add(self, line: int, refusal: Refusal) -> None:
        self.total += 1
        if len(self.listed) < MOST_LISTED:
            self.listed.append((line, refusal.detail.replace("\n", "; ")))
            self.causes.append((line, refusal.cause.replace("\n", "; ")))

    def lines(self, *, hints: bool = True) -> list[str]:
        rest, listed = self.total - len(self.listed), sorted(self.listed if hints else self.causes)
        return [f"line {line}: {why}" for line, why in listed] + ([f"… and {rest:,} more"] if rest else [])


class WouldRevoke(Conflict):
    """A batch would cost the cell `loss`. It is put as a question, and raised if the answer is no."""

    def __init__(self, loss: Loss, causes: Iterable[str]) -> None:
        super().__init__("would_revoke", " ".join([loss.describe(done=False), *causes]))
        self.loss = loss


@dataclass
class Imported:
    dry_run: bool = False
    import_id: int | None = None  # None if nothing was stored.
    loss: Loss | None = None
    new: int = 0
    duplicates: int = 0
    unscored: int = 0
    mismatched: int = 0
    unjudged: int = 0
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
    def loss_warning(self) -> str:
        return self.loss.describe(done=not self.dry_run) if self.loss else ""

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
        return [*found, self.loss_warning] if self.loss else found


def import_calls(
    table: Table,
    cell: Cell,
    options: Options,
    *,
    actor: str = SYSTEM,
    dry_run: bool = False,
    key: str | None = None,
    setup: Callable[[], object] = lambda: None,
    agrees: Callable[[WouldRevoke], bool] = lambda question: True,
    progress: Callable[[], None] = lambda: None,
) -> Imported:
    """Import a table's rows as calls. Before any batch costs the cell a grant or an approval, `agrees` is asked.

    A run with the `key` of an earlier one carries on with its record. `setup` runs first in each batch's transaction,
    so a dry run can create its cell there.
    """
    finish_withdrawals(cell)  # Or rows would pass for duplicates of calls that are about to go.
    with joining(table, options.join, options.join_on) as join, scratch() as rehearsed, scratch() as seen:
        mapper = Mapper(table, cell, options, join)
        lookalikes = Lookalikes(seen, mapper.columns.values())
        result = Imported(dry_run=dry_run, remarks=table.remarks)
        recorder = Recorder(Import.Kind.CALLS, cell, table, _settings(options, mapper), actor=actor, key=key)
        try:
            with recorder.running(result):
                for chunk in _batches(_mapped(table, mapper, lookalikes, result)):
                    calls = [call for _, call in chunk]
                    adopt_stored_ids(calls, cell)
                    batch = _store(calls, cell, recorder, dry_run=dry_run, setup=setup, agrees=agrees)
                    result.loss = batch.losses.get(cell.name, result.loss)
                    if dry_run:
                        _recall_earlier_batches(batch, rehearsed)
                    _add(result, batch, [line for line, _ in chunk], list(mapper.dimensions))
                    progress()
        except Refusal as refusal:
            kept = f" The {count(result.new, 'call')} before it are kept; importing again adds nothing twice."
            if result.new and not dry_run and not recorder.record.withdrawal:
                refusal.detail += f"{kept} {result.loss_warning}".rstrip()
                refusal.args = (refusal.detail,)
            raise
    result.remarks += lookalikes.remarks
    if result.unjudged:
        result.remarks.append(f"Left out {count(result.unjudged, 'response')} that this judge did not score.")
    return result


def _settings(options: Options, mapper: Mapper) -> dict[str, Any]:
    """Say how the file is read, for the import's record. A `url` is left out, since it may hold a secret."""
    given = {name: getattr(options, name) for name in ("model", "mode", "fingerprint", "dates", "decimal", "join_on")}
    given["join"] = options.join and options.join.path.name
    return {name: value for name, value in given.items() if value} | {"maps": mapper.columns}


def _store(
    calls: list[dict[str, Any]],
    cell: Cell,
    recorder: Recorder,
    *,
    dry_run: bool,
    setup: Callable[[], object],
    agrees: Callable[[WouldRevoke], bool],
) -> Batch:
    """Record one batch. One with a cost is rolled back before asking, so that no lock waits on a person."""
    incoming, agreed = read_calls(calls), None
    while True:
        with transaction.atomic():
            setup()
            before = last_call_id()
            batch = record_calls(incoming, actor=recorder.actor, from_file=True)
            loss = batch.losses.get(cell.name)
            if dry_run or loss not in (None, agreed):
                transaction.set_rollback(True)
            elif batch.new:
                recorder.add_calls(after=before, new=len(batch.new))
        if dry_run or loss is None or loss == agreed:
            add_warnings(batch)
            return batch
        causes = {(call.mismatch, call.model) for call in batch.new.values() if call.mismatch not in ("", FALLBACK)}
        why = [explain_mismatch(cause, model=model, cell=cell) for cause, model in sorted(causes)[:MOST_CAUSES]]
        if not agrees(question := WouldRevoke(loss, why)):
            raise question
        agreed = loss


def _batches(calls: Iterable[Numbered]) -> Iterator[list[Numbered]]:
    """Cut by length as well as by number, so that long responses take no more memory than short ones."""
    chunk: list[Numbered] = []
    length = 0
    for line, call in calls:
        chunk.append((line, call))
        length += sum(len(str(call[name])) for name in VERBATIM if name in call)
        if len(chunk) == limits.BATCH_CALLS or length > BATCH_CHARACTERS:
            yield chunk
            chunk, length = [], 0
    if chunk:
        yield chunk


def _mapped(rows: Iterable[Row], mapper: Mapper, lookalikes: Lookalikes, result: Imported) -> Iterator[Numbered]:
    for row in rows:
        try:
            if call := mapper.call(row):
                if "id" not in mapper.columns:
                    call["id"] = lookalikes.own_id(call["id"], row.values)
                yield row.line, call
            else:
                result.unjudged += 1
        except Ambiguous as doubt:
            raise Ambiguous(f"Line {row.line}: {doubt.cause}", hint=doubt.hint) from None
        except Refusal as refusal:
            result.refused.add(row.line, refusal)


def _recall_earlier_batches(batch: Batch, rehearsed: Scratch) -> None:
    """A dry run rolls each batch back, so a row that repeats one in an earlier batch would pass for new."""
    for index, call in list(batch.new.items()):
        key = call.given_id, call.model, call.fingerprint
        errored = "errored" in call.metadata  # Such a call gives way to a verdict.
        if not (earlier := rehearsed.get(key)):
            if not errored:
                rehearsed.add(key, call.content_digest)
            continue
        del batch.new[index]
        if errored or earlier == [call.content_digest]:
            batch.duplicates[index] = 0
        else:
            batch.refusals[index] = Conflict("conflict", f"The call {call.given_id!r} came earlier with other content.")


def _add(result: Imported, batch: Batch, lines: list[int], dimensions: list[str]) -> None:
    result.new += len(batch.new)
    result.duplicates += len(batch.duplicates)
    for index, refusal in batch.refusals.items():
        result.refused.add(lines[index], refusal)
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
                error = call.judge_text.get("error")
                raw = f"error: {as_text(error)}" if error else call.judge_text.get("unread", {}).get(name, "")
                result.unread[name].add(repr(shorten(raw, 40)))

"""Taking an import's calls out of everything that counts. They are kept, since frames and erasure may name them."""

from collections import defaultdict
from functools import reduce
from operator import or_

from django.db import transaction
from django.db.models import BooleanField, CharField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from core.sql import one_of
from judges import signals
from judges.cells import lock_cell
from judges.models import WITHDRAWN, Call, Cell, Import, Use

AT_ONCE = 2000
LEFT = "left"  # In a withdrawal that is under way: the spans of ids that it has still to reach.

Spans = list[list[int]]


def calls_of(record: Import) -> QuerySet[Call]:
    """Select the calls that an import stored, unless it has been withdrawn."""
    return _within(record.call_spans).filter(cell=record.cell_id)


def _within(ids: Spans) -> QuerySet[Call]:
    if not ids:
        return Call.objects.none()
    spans = [Q(id__range=span) for span in ids]
    # In brackets, since SQLite takes no more than a thousand conditions in a row.
    groups = (reduce(or_, spans[start : start + 100]) for start in range(0, len(spans), 100))
    return Call.objects.filter(reduce(or_, (Q(ExpressionWrapper(group, BooleanField())) for group in groups)))


def begin_withdrawing(cell: Cell, record: Import) -> None:
    """Withdraw the newest calls of a withdrawn import, with the cell locked. `finish_withdrawals` does any others."""
    record.withdrawal[LEFT] = record.call_spans
    _withdraw_some(cell, record)


def withdrawal_under_way(cell: Cell) -> Import | None:
    """Find an import that is withdrawn only in part. Meanwhile nothing may count or draw the cell's calls."""
    withdrawn = (
        Import.objects.filter(cell=cell.pk or 0).exclude(withdrawal=None).only("cell", "withdrawal").order_by("id")
    )
    return next((record for record in withdrawn if LEFT in record.withdrawal), None)


def finish_withdrawals(cell: Cell) -> None:
    """Go on with any that is under way or was interrupted. The cell is locked for a few calls at a time."""
    while withdrawal_under_way(cell):
        with transaction.atomic():
            locked = lock_cell(cell.pk)
            if record := withdrawal_under_way(locked):
                _withdraw_some(locked, record)


def finish_withdrawals_at_once(cell: Cell) -> None:
    """Do the same for a cell that is locked already, where the work cannot be left to a job."""
    while record := withdrawal_under_way(cell):
        _withdraw_some(cell, record)


def _withdraw_some(cell: Cell, record: Import) -> None:
    """Newest first, so that none of the import's own repeats is made evidence."""
    left, newest = _split(record.withdrawal.pop(LEFT))
    # The cell is not filtered on, so that no planner prefers to read all of its calls.
    found = [row for row in _within(newest).values_list("cell_id", "id", "response_id") if row[0] == cell.pk]
    calls = Call.objects.filter(one_of("id", [pk for _, pk, _ in found]))
    # A call is known by its id, model and fingerprint. The id stays, since erasure looks for it.
    freed = Concat(Value(f"{WITHDRAWN} "), Cast("id", CharField()))
    calls.filter(use=Use.MISMATCH).update(mismatch=WITHDRAWN, fingerprint=freed)
    calls.update(use=Use.WITHDRAWN, fingerprint=freed)
    _promote_repeats(cell, {response for _, _, response in found})
    if left:
        record.withdrawal[LEFT] = left
    record.save(update_fields=["withdrawal"])
    if not left:
        signals.calls_withdrawn.send(Cell, cell=cell)


def _split(spans: Spans) -> tuple[Spans, Spans]:
    """Part the last AT_ONCE ids from the others."""
    left, taken, room = list(spans), [], AT_ONCE
    while left and room:
        first, last = left.pop()
        start = max(first, last + 1 - room)
        left += [[first, start - 1]] if start > first else []
        taken.append([start, last])
        room -= last + 1 - start
    return left, taken


def _promote_repeats(cell: Cell, responses: set[int]) -> None:
    """Make the calls that repeated a withdrawn one, on these responses, what they would have been without it."""
    first = Call.objects.filter(use=Use.EVIDENCE, response=OuterRef("response_id"), identity=OuterRef("identity_id"))
    repeats = Call.objects.filter(one_of("judges_call.response_id", responses), ~Exists(first), use=Use.REPEAT)
    judged, uses = set(), defaultdict(list)
    for call in repeats.only("cell_id", "response_id", "identity_id", "mode", "metadata").order_by("id"):
        if call.cell_id == cell.pk and (key := (call.response_id, call.identity_id)) not in judged:
            use = Use.PICKED if "picked" in call.metadata else Use.EVIDENCE if call.mode == "live" else Use.TEST
            uses[use].append(call.pk)
            if use == Use.EVIDENCE:
                judged.add(key)
    for use, ids in uses.items():
        Call.objects.filter(one_of("id", ids)).update(use=use)

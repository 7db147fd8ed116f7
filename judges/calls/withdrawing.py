"""Taking an import's calls out of everything that counts. They are kept, since frames and erasure may name them."""

from collections import defaultdict
from functools import reduce
from operator import or_

from django.db.models import BooleanField, CharField, Exists, ExpressionWrapper, OuterRef, Q, QuerySet, Value
from django.db.models.functions import Cast, Concat

from core.sql import one_of
from judges import signals
from judges.models import WITHDRAWN, Call, Cell, Import, Use


def calls_of(record: Import) -> QuerySet[Call]:
    """Select the calls that an import stored, unless it has been withdrawn."""
    if not record.call_spans:
        return Call.objects.none()
    spans = [Q(id__range=span) for span in record.call_spans]
    # In brackets, since SQLite takes no more than a thousand conditions in a row.
    groups = (reduce(or_, spans[start : start + 100]) for start in range(0, len(spans), 100))
    within = reduce(or_, (Q(ExpressionWrapper(group, BooleanField())) for group in groups))
    return Call.objects.filter(within, cell=record.cell_id)


def withdraw_calls(cell: Cell, calls: QuerySet[Call]) -> None:
    """Withdraw these calls of a locked cell, and free their ids."""
    # A call is known by its id, model and fingerprint. The id stays, since erasure looks for it.
    freed = Concat(Value(f"{WITHDRAWN} "), Cast("id", CharField()))
    calls.filter(use=Use.MISMATCH).update(mismatch=WITHDRAWN, fingerprint=freed)
    calls.update(use=Use.WITHDRAWN, fingerprint=freed)
    _promote_repeats(cell)
    signals.calls_withdrawn.send(Cell, cell=cell)


def _promote_repeats(cell: Cell) -> None:
    """Make the calls that repeated a withdrawn one what they would have been without it."""
    first = Call.objects.filter(use=Use.EVIDENCE, response=OuterRef("response_id"), identity=OuterRef("identity_id"))
    repeats = Call.objects.filter(~Exists(first), use=Use.REPEAT, identity__in=list(cell.identities.all()))
    judged, uses = set(), defaultdict(list)
    for call in repeats.only("response_id", "identity_id", "mode", "metadata").order_by("id").iterator():
        if (key := (call.response_id, call.identity_id)) not in judged:
            use = Use.PICKED if "picked" in call.metadata else Use.EVIDENCE if call.mode == "live" else Use.TEST
            uses[use].append(call.pk)
            if use == Use.EVIDENCE:
                judged.add(key)
    for use, ids in uses.items():
        Call.objects.filter(one_of("id", ids)).update(use=use)

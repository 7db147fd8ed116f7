"""Recording calls. A bad one is refused by its index, and the rest of its batch is kept."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone

from core import limits
from core.accounts.tokens import ANYWHERE, TokenScope
from core.errors import Conflict, Refusal, TooLarge
from core.ledger.writing import SYSTEM
from judges import signals
from judges.calls import storage
from judges.calls.classifying import Classifier
from judges.calls.matching import EXPECTED, announce_mismatch, explain_mismatch
from judges.calls.receipts import Batch
from judges.calls.rescoring import make_way_for_verdicts
from judges.calls.responses import store_responses
from judges.calls.schema import Arrival, prepare
from judges.calls.storage import StoredCall
from judges.calls.warnings import add_warnings
from judges.cells import unknown_cell
from judges.models import Cell


class Incoming(NamedTuple):
    """A batch as it was read, by each call's index in it."""

    by_cell: dict[str, dict[int, Arrival]]
    refusals: dict[int, Refusal]


def ingest(reported: Sequence[Any], token_scope: TokenScope = ANYWHERE, *, actor: str = SYSTEM) -> Batch:
    """Record calls. `actor` sent them, and is credited with whatever they revoke. Only the middle step locks."""
    batch = record_calls(read_calls(reported, token_scope), actor=actor)
    add_warnings(batch)
    return batch


def read_calls(reported: Sequence[Any], token_scope: TokenScope = ANYWHERE) -> Incoming:
    if len(reported) > limits.BATCH_CALLS:
        raise TooLarge("batch_too_large", f"A batch is limited to {limits.BATCH_CALLS:,} calls.")
    incoming = Incoming(defaultdict(dict), {})
    for index, data in enumerate(reported):
        try:
            arrival = prepare(data)
            token_scope.require(arrival.call.cell)
            incoming.by_cell[arrival.call.cell][index] = arrival
        except Refusal as refusal:
            incoming.refusals[index] = refusal
    return incoming


def record_calls(incoming: Incoming, *, actor: str, from_file: bool = False) -> Batch:
    batch, by_cell = Batch(refusals=dict(incoming.refusals)), dict(incoming.by_cell)
    with transaction.atomic(savepoint=False):
        cells = storage.lock_named(by_cell) if by_cell else []
        batch.cells = {cell.name: cell for cell in cells}
        unseen = {cell: new for cell in cells if (new := _unseen(cell, by_cell.pop(cell.name), batch))}
        _record(unseen, batch, actor, from_file=from_file)
    for name, arrivals in by_cell.items():
        batch.refusals |= dict.fromkeys(arrivals, unknown_cell(name))
    return batch


def _record(unseen: dict[Cell, dict[int, Arrival]], batch: Batch, actor: str, *, from_file: bool) -> None:
    now = timezone.now()
    # All responses first, in one order, and the ledger last: any other order could deadlock.
    responses = {
        surface: store_responses(
            surface, [a for cell in unseen if cell.surface == surface for a in unseen[cell].values()], now
        )
        for surface in sorted({cell.surface for cell in unseen}, key=lambda surface: surface.pk)
    }
    for cell, arrivals in unseen.items():
        classifier = Classifier(cell, arrivals.values(), responses[cell.surface], now, from_file=from_file)
        calls = storage.insert_calls(map(classifier.classify, arrivals.values()), now, many=len(arrivals) > 1)
        batch.new.update(zip(arrivals, calls, strict=True))
        signals.calls_arrived.send(Cell, cell=cell, calls=calls)
        _report_mismatch(cell, arrivals, batch, now, actor)


def _report_mismatch(cell: Cell, arrivals: dict[int, Arrival], batch: Batch, now: datetime, actor: str) -> None:
    """Tell higher apps of the latest live call from some other judge, and note what it cost the cell."""
    foreign = [
        (arrival.call.latest_time(now), index)
        for index, arrival in arrivals.items()
        if batch.new[index].mismatch not in ("", *EXPECTED) and arrival.call.mode == "live"
    ]
    if foreign:
        made_by, index = max(foreign)
        call = batch.new[index]
        cause = explain_mismatch(call.mismatch, model=call.model, cell=cell)
        detail = f"The live call {call.given_id!r} did not match. {cause}"
        if loss := announce_mismatch(cell, detail, made_by=made_by, actor=actor):
            batch.losses[cell.name] = loss


def _unseen(cell: Cell, arrivals: dict[int, Arrival], batch: Batch) -> dict[int, Arrival]:
    """The arrivals that are neither duplicates nor conflicts."""
    arrivals = make_way_for_verdicts(cell, arrivals, batch)
    seen = storage.stored_calls(cell, {arrival.call.id for arrival in arrivals.values()})
    unseen = {}
    for index, arrival in arrivals.items():
        if (key := arrival.key) not in seen:
            seen[key], unseen[index] = StoredCall(arrival.content_digest, 0, None), arrival
        elif seen[key].content_digest == arrival.content_digest:
            batch.duplicates[index] = seen[key].id
            if seen[key].id and (why := _why_uncounted(cell, seen[key])):
                batch.warn(cell.name, "uncounted_duplicate", why)
        else:
            detail = f"The call {arrival.call.id!r} was already reported with other content."
            batch.refusals[index] = Conflict("conflict", detail)
    return unseen


def _why_uncounted(cell: Cell, stored: StoredCall) -> str:
    """Say why a call that is sent again does not count for the present judge, and what would; "" if it counts."""
    fingerprint = cell.identity.fingerprint
    if stored.identity_id is None:
        return (
            "Already stored, as calls that did not match the contract on arrival, so they do not count. "
            f"If the present judge made them, send them with its fingerprint: {fingerprint}."
        )
    if stored.identity_id != cell.current_identity_id and stored.identity_id != cell.staged_identity_id:
        return (
            "Already stored under an earlier version of the judge, so they do not count for this one. "
            f"Report fresh traffic, with the fingerprint {fingerprint}. Scoring the old responses again is no "
            "short cut: those labelled before a change of prompt, facet or scope may have been tuned on."
        )
    if stored.id <= cell.cut_call_id:
        return "Already stored before the cell restarted, so they do not count. Report fresh traffic."
    return ""

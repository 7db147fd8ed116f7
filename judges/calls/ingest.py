"""Recording calls. A bad one is refused by its index, and the rest of its batch is kept."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from core import limits
from core.accounts.tokens import ANYWHERE, Reach
from core.errors import Conflict, Refusal, TooLarge
from core.prose import near, shorten
from judges import signals
from judges.calls import storage
from judges.calls.matching import FALLBACK, explain_mismatch, mismatch
from judges.calls.receipts import Batch
from judges.calls.schema import Arrival, ReportedCall, prepare
from judges.calls.storage import NewCall
from judges.cells import unknown_cell
from judges.models import Cell, Use
from judges.responses import store_responses
from judges.scales import as_text


def ingest(reported: Sequence[Any], reach: Reach = ANYWHERE) -> Batch:
    if len(reported) > limits.BATCH_CALLS:
        raise TooLarge("batch_too_large", f"A batch is limited to {limits.BATCH_CALLS:,} calls.")
    batch = Batch()
    by_cell: dict[str, dict[int, Arrival]] = defaultdict(dict)
    for index, data in enumerate(reported):
        try:
            arrival = prepare(data)
            reach.require(arrival.call.cell)
            by_cell[arrival.call.cell][index] = arrival
        except Refusal as refusal:
            batch.refusals[index] = refusal

    with transaction.atomic(savepoint=False):
        cells = storage.lock_named(by_cell) if by_cell else []
        batch.cells = {cell.name: cell for cell in cells}
        _record({cell: unseen for cell in cells if (unseen := _unseen(cell, by_cell.pop(cell.name), batch))}, batch)
    for name, arrivals in by_cell.items():
        batch.refusals |= dict.fromkeys(arrivals, unknown_cell(name))
    return batch


def _record(unseen: dict[Cell, dict[int, Arrival]], batch: Batch) -> None:
    now = timezone.now()
    # All responses first, in one order, and the ledger last: any other order could deadlock.
    responses = {
        surface: store_responses(
            surface, [a for cell in unseen if cell.surface == surface for a in unseen[cell].values()], now
        )
        for surface in sorted({cell.surface for cell in unseen}, key=lambda surface: surface.pk)
    }
    for cell, arrivals in unseen.items():
        calls = dict(zip(arrivals, _classified(cell, arrivals.values(), *responses[cell.surface], now), strict=True))
        storage.insert_calls(list(calls.values()), now)
        batch.new |= calls
        for call in calls.values():
            _warn(batch, call, cell)
        signals.calls_arrived.send(Cell, cell=cell)
        if foreign := [call for call in calls.values() if call.mode == "live" and call.mismatch not in ("", FALLBACK)]:
            signals.mismatch_seen.send(Cell, cell=cell, call=max(foreign, key=lambda call: call.at))


def _unseen(cell: Cell, arrivals: dict[int, Arrival], batch: Batch) -> dict[int, Arrival]:
    """The arrivals that are neither duplicates nor conflicts."""
    seen = storage.stored_calls(cell, {arrival.call.id for arrival in arrivals.values()})
    unseen = {}
    for index, arrival in arrivals.items():
        if (key := arrival.key) not in seen:
            seen[key], unseen[index] = (arrival.content, 0), arrival
        elif seen[key][0] == arrival.content:
            batch.duplicates[index] = seen[key][1]
        else:
            detail = f"The call {arrival.call.id!r} was already reported with other content."
            batch.refusals[index] = Conflict("conflict", detail)
    return unseen


def _classified(
    cell: Cell, arrivals: Iterable[Arrival], ids: dict[str, int], seen_before: set[int], now: datetime
) -> Iterator[NewCall]:
    identity, judged, past = (
        cell.identity,
        storage.judged_before(cell, seen_before),
        storage.seen_before_cut(cell, seen_before),
    )
    for arrival in arrivals:
        call, response = arrival.call, ids[arrival.response_digest]
        cause = mismatch(call, cell)
        use = Use.MISMATCH if cause else _use(call, before_cut=response in past, judged_before=response in judged)
        if use is Use.EVIDENCE:
            judged.add(response)
        scores = {} if cause or call.error else identity.read(call.scores)
        unread = {name: as_text(raw) for name, raw in call.scores.items() if name not in scores}
        yield NewCall(
            cell_id=cell.id,
            identity_id=None if cause else identity.id,
            response_id=response,
            use=str(use),
            mismatch=cause,
            given_id=call.id,
            model=call.model,
            fingerprint=call.fingerprint or "",
            content=arrival.content,
            mode=call.mode,
            group=call.group or "",
            retry_of=call.retry_of or "",
            at=min(call.at or now, now),  # A fast clock must not add days to a soak.
            scores=scores,
            facts=arrival.facts,
            words=arrival.words | {"unread": unread} if unread else arrival.words,
        )


def _use(call: ReportedCall, *, before_cut: bool, judged_before: bool) -> Use:
    if call.retry_of and call.mode == "live":
        return Use.RETRY
    if before_cut:
        return Use.BEFORE_CUT
    if call.mode in ("probe", "replay"):
        return Use(call.mode)
    if judged_before:
        return Use.REPEAT
    return Use.EVIDENCE if call.mode == "live" else Use.TEST


def _warn(batch: Batch, call: NewCall, cell: Cell) -> None:
    if call.mismatch:
        detail = explain_mismatch(call.mismatch, model=call.model, cell=cell)
        batch.warn("identity_mismatch", cell.name, f"Kept, but not counted. {detail}")
        return
    names = [dimension.name for dimension in cell.identity.dimensions]
    for name in names:
        if name not in call.scores:
            batch.warn("unscored", cell.name, f"{name!r} is missing or not on its scale, so it is unscored.")
    for name in call.words.get("unread", ()):
        if name not in names:
            batch.warn("unknown_dimension", cell.name, f"There is no dimension {shorten(name)!r}.{near(name, names)}")
    if call.use == Use.BEFORE_CUT:
        batch.warn("before_cut", cell.name, "Not counted: the response was first seen before the cell restarted.")
    if call.facts.get("producer") == call.model:
        batch.warn("self_review", cell.name, "The judge's model is also the producer's, which pushes it to agree.")

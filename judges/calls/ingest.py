"""Recording calls. A bad one is refused by its index, and the rest of its batch is kept."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from core import limits
from core.accounts.tokens import ANYWHERE, Reach
from core.errors import Conflict, Refusal, TooLarge
from core.prose import near, shorten
from judges import signals
from judges.calls.matching import FALLBACK, explain_mismatch, mismatch
from judges.calls.receipts import Batch
from judges.calls.schema import Arrival, ReportedCall, prepare
from judges.cells import lock_cells, unknown_cell
from judges.models import Call, Cell, Use
from judges.responses import Stored, store_responses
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

    with transaction.atomic():
        cells = lock_cells(Cell.objects.filter(name__in=by_cell))
        batch.cells = {cell.name: cell for cell in cells}
        _record(cells, {cell: _unseen(cell, by_cell.pop(cell.name), batch) for cell in cells}, batch)
    for name, arrivals in by_cell.items():
        batch.refusals |= dict.fromkeys(arrivals, unknown_cell(name))
    return batch


def _record(cells: list[Cell], unseen: dict[Cell, dict[int, Arrival]], batch: Batch) -> None:
    now = timezone.now()
    # All responses first, in one order, and the ledger last: any other order could deadlock.
    responses = {
        surface: store_responses(
            surface, [a for cell in cells if cell.surface == surface for a in unseen[cell].values()], now
        )
        for surface in sorted({cell.surface for cell in cells}, key=lambda surface: surface.pk)
    }
    stored = {cell: _store(cell, unseen[cell], responses[cell.surface], now, batch) for cell in cells if unseen[cell]}
    for cell, calls in stored.items():
        signals.calls_arrived.send(Cell, cell=cell)
        if foreign := [call for call in calls if call.mode == "live" and call.mismatch not in ("", FALLBACK)]:
            signals.mismatch_seen.send(Cell, cell=cell, call=max(foreign, key=lambda call: call.at))


def _unseen(cell: Cell, arrivals: dict[int, Arrival], batch: Batch) -> dict[int, Arrival]:
    """The arrivals that are neither duplicates nor conflicts."""
    earlier = Call.objects.filter(cell=cell, given_id__in={arrival.call.id for arrival in arrivals.values()})
    seen = {
        (given_id, model, fingerprint): (content, id)
        for given_id, model, fingerprint, content, id in earlier.values_list(
            "given_id", "model", "fingerprint", "content", "id"
        )
    }
    unseen = {}
    for index, arrival in arrivals.items():
        if arrival.key not in seen:
            seen[arrival.key], unseen[index] = (arrival.content, 0), arrival
        elif seen[arrival.key][0] == arrival.content:
            batch.duplicates[index] = seen[arrival.key][1]
        else:
            detail = f"The call {arrival.call.id!r} was already reported with other content."
            batch.refusals[index] = Conflict("conflict", detail)
    return unseen


def _store(
    cell: Cell, arrivals: dict[int, Arrival], responses: dict[str, Stored], now: datetime, batch: Batch
) -> list[Call]:
    ids = [responses[arrival.response_digest].id for arrival in arrivals.values()]
    earlier = Call.objects.filter(response_id__in=ids).values_list("response_id", "identity_id", "use")
    judged = {response for response, *rest in earlier if rest == [cell.identity.pk, Use.EVIDENCE]}
    for index, arrival in arrivals.items():
        call, response = arrival.call, responses[arrival.response_digest]
        cause = mismatch(call, cell)
        use = Use.MISMATCH if cause else _use(call, cell, response, response.id in judged)
        if use == Use.EVIDENCE:
            judged.add(response.id)
        scores = {} if cause or call.error else cell.identity.read(call.scores)
        unread = {name: as_text(raw) for name, raw in call.scores.items() if name not in scores}
        batch.new[index] = Call(
            cell=cell,
            identity=None if cause else cell.identity,
            response_id=response.id,
            use=use,
            mismatch=cause,
            given_id=call.id,
            model=call.model,
            fingerprint=call.fingerprint or "",
            content=arrival.content,
            mode=call.mode,
            at=min(call.at or now, now),  # A fast clock must not add days to a soak.
            received_at=now,
            scores=scores,
            group=call.group or "",
            retry_of=call.retry_of or "",
            facts=arrival.facts,
            words=arrival.words | ({"unread": unread} if unread else {}),
        )
        _warn(batch, batch.new[index], cell)
    return Call.objects.bulk_create([batch.new[index] for index in arrivals])


def _use(call: ReportedCall, cell: Cell, response: Stored, judged_before: bool) -> Use:
    if call.retry_of and call.mode == "live":
        return Use.RETRY
    if cell.cut_at and response.first_seen <= cell.cut_at:
        return Use.BEFORE_CUT
    if call.mode in ("probe", "replay"):
        return Use(call.mode)
    if judged_before:
        return Use.REPEAT
    return Use.EVIDENCE if call.mode == "live" else Use.TEST


def _warn(batch: Batch, call: Call, cell: Cell) -> None:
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

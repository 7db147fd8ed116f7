"""Telling a producer what was odd about the calls that were kept. It needs no lock."""

from collections import Counter
from functools import partial

from core.prose import near, shorten
from judges.calls.matching import explain_mismatch
from judges.calls.receipts import MOST_NOTICES, Batch
from judges.calls.storage import NewCall
from judges.models import Cell, Identity, Use


def add_warnings(batch: Batch) -> None:
    cells = {cell.pk: cell for cell in batch.cells.values()}
    unknown: Counter[tuple[int, int, str]] = Counter()
    asked: dict[int, list[str]] = {}
    for call in batch.new.values():
        cell = cells[call.cell_id]
        if call.identity_id is None:
            detail = explain_mismatch(call.mismatch, model=call.model, cell=cell)
            batch.warn(cell.name, "identity_mismatch", f"Kept, but not counted. {detail}")
            continue
        if call.identity_id not in asked:
            asked[call.identity_id] = [dimension.name for dimension in _judge_of(call, cell).dimensions]
        names = asked[call.identity_id]
        _warn_of_call(batch, call, cell, names)
        if unread := call.judge_text.get("unread"):
            unknown.update((cell.pk, call.identity_id, name) for name in unread if name not in names)
    # No more could be shown, and each suggestion is a search.
    for (cell_id, identity_id, name), calls in unknown.most_common(MOST_NOTICES):
        detail = f"There is no dimension {shorten(name)!r}.{near(name, asked[identity_id])}"
        batch.warn(cells[cell_id].name, "unknown_dimension", detail, calls=calls)


def _judge_of(call: NewCall, cell: Cell) -> Identity:
    return cell.identity if call.identity_id == cell.current_identity_id else cell.staged_identity or cell.identity


def _warn_of_call(batch: Batch, call: NewCall, cell: Cell, names: list[str]) -> None:
    warn = partial(batch.warn, cell.name)
    for name in names:
        if name not in call.scores:
            warn("unscored", f"{name!r} is missing or not on its scale, so it is unscored.")
    if call.use == Use.BEFORE_CUT:
        warn("before_cut", "Not counted: the call or its response dates from before the cell restarted.")
    if call.use == Use.OUTAGE:
        warn("outage", "Not counted: the judge seems to be down. The response can be scored again, under a new id.")
    if call.metadata.get("producer") == call.model:
        warn("self_review", "The judge's model is also the producer's, which pushes it to agree.")

"""Moving a candidacy through the gate as its evidence grows."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from django.db import transaction

from certification import signals
from certification.evidence.dossier import Dossier
from certification.evidence.frames import extend_frame
from certification.evidence.insights import insights_into
from certification.evidence.report import report_on
from certification.evidence.tally import Chunk, count_chunk, uncounted_calls
from certification.labels.checks import refer_to_approver
from certification.labels.spot_checks import close_spot_checks
from certification.lifecycle.candidacies import (
    Cause,
    candidacy_of,
    current_candidacies,
    successor_of,
    withdraw_certificate,
)
from certification.lifecycle.recounts import screened_dossier
from certification.lifecycle.samples import draw_samples
from certification.lifecycle.unmoved import cell_locked_after
from certification.models import Candidacy
from certification.rules.gate import State
from certification.stats import load_libraries
from certification.stats.discrimination import Outcome
from core.ledger.writing import SYSTEM, record
from judges.calls.withdrawing import finish_withdrawals
from judges.cells import cells, lock_cell
from judges.models import Cell

P = ParamSpec("P")
T = TypeVar("T")


def weighing(action: Callable[P, T]) -> Callable[P, T]:
    """Run it in a transaction, having first loaded the statistics. That takes a second, once in each process."""

    @wraps(action)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        load_libraries()
        with transaction.atomic():
            return action(*args, **kwargs)

    return run


def advance_candidacy(candidacy: Candidacy, *, actor: str = SYSTEM) -> Dossier:
    """Weigh the evidence and act on it: extend the frame, store the state, or withdraw the certificate.

    The caller holds the cell's lock.
    """
    dossier = screened_dossier(candidacy)
    if dossier.ran_out:
        extend_frame(candidacy, len(dossier.frame))
        dossier = screened_dossier(candidacy)
    candidacy.decided_prefix = None if dossier.prefix.outcome == Outcome.OPEN else dossier.prefix._asdict()

    state, next_step, awaits = dossier.standing()
    if state != State.CERTIFIED:
        detail = f"The evidence no longer passes the gate. {next_step}"
        withdraw_certificate(candidacy, Cause.EVIDENCE_CHANGED, detail, actor=actor)
    if state == State.REVIEWING:
        refer_to_approver(dossier.labels, [row.response_id for row in dossier.unchecked])
    before = candidacy.state
    candidacy.state, candidacy.next_step, candidacy.awaits = state, next_step, awaits or ""
    candidacy.report = report_on(dossier).model_dump(mode="json")
    candidacy.save(update_fields=["decided_prefix", "state", "next_step", "awaits", "report"])
    if state != before:
        cell = candidacy.cell
        change = {"candidacy": candidacy.pk, "successor": candidacy.staged, "before": before, "state": state}
        record("state.changed", actor=actor, subject=cell.name, **change)
        signals.state_changed.send(Candidacy, cell=cell, candidacy=candidacy)
    if weigh_spot_checks(candidacy.cell):
        candidacy.refresh_from_db(fields=["current", "staged"])  # They may have ended it.
    return dossier


def weigh_spot_checks(cell: Cell) -> bool:
    """Close those of a locked cell's checks that are finished, and have them weighed. Say whether any were."""
    if closed := close_spot_checks(cell):
        signals.spot_checks_closed.send(Candidacy, cell=cell)
    return closed


def advance_cell(cell: Cell, *, actor: str = SYSTEM) -> list[Dossier]:
    """Advance a locked cell's candidacy, and then its successor if that is under review."""
    dossiers = [advance_candidacy(candidacy_of(cell), actor=actor)]
    if (successor := successor_of(cell)) and successor.frozen_at:  # Looked up afterwards, since a cut replaces it.
        dossiers.append(advance_candidacy(successor, actor=actor))
    return dossiers


def count_new_calls(cell: Cell) -> None:
    """Bring the cell's tally up to date, a chunk at a time. The cell is locked only to store each."""
    stored_tally = current_candidacies().filter(cell=cell).values_list("tally", flat=True)
    more = uncounted_calls(candidacy_of(cell)).exists()
    while more:
        with cell_locked_after(cell, _count_chunk, reads=lambda: list(stored_tally.all())) as (_, chunk):
            chunk.store()
        more = chunk.is_full


def _count_chunk(cell: Cell) -> Chunk:
    return count_chunk(candidacy_of(cell))


def refresh(cell_id: int) -> None:
    """Bring a cell up to date. Counting and drawing read much traffic, so they come before the lock."""
    load_libraries()
    cell = cells().get(pk=cell_id)
    finish_withdrawals(cell)
    count_new_calls(cell)
    draw_samples(cell)
    with transaction.atomic():
        cell = lock_cell(cell_id)
        dossiers = [advance_candidacy(candidacy_of(cell))]
        if successor := successor_of(cell):
            dossiers.append(advance_candidacy(successor))
        signals.refreshed.send(Candidacy, cell=cell)
    for dossier in dossiers:
        candidacy, insights = dossier.candidacy, insights_into(dossier).model_dump(mode="json")
        # If the report has moved on meanwhile, a newer job is due and these would be out of date.
        Candidacy.objects.filter(pk=candidacy.pk, report=candidacy.report).update(insights=insights)

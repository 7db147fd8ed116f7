"""Moving a candidacy through the gate as its evidence grows."""

from typing import Any

from django.db import transaction

from certification import signals
from certification.evidence.dossier import Dossier
from certification.evidence.frames import extend_frame
from certification.evidence.insights import insights_into
from certification.evidence.report import report_on
from certification.evidence.tally import count_new_calls
from certification.labels.checks import refer_to_approver
from certification.labels.spot_checks import close_spot_checks
from certification.lifecycle.candidacies import Cause, candidacy_of, withdraw_certificate
from certification.lifecycle.recounts import screened_dossier
from certification.models import Candidacy
from certification.rules.counting import CountedRow
from certification.rules.gate import State
from certification.rules.truth import DISPUTED, overturns
from certification.stats import load_libraries
from certification.stats.discrimination import Outcome
from core.ledger.writing import SYSTEM, record
from judges.cells import lock_cell


def advance_candidacy(candidacy: Candidacy, *, actor: str = SYSTEM) -> Dossier:
    """Weigh the evidence and act on it: extend the frame, store the state, or withdraw the certificate.

    The caller holds the cell's lock.
    """
    dossier = screened_dossier(candidacy)
    if _ran_out(dossier) and extend_frame(candidacy, len(dossier.frame)):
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
        record("state.changed", actor=actor, subject=cell.name, candidacy=candidacy.pk, before=before, state=state)
        signals.state_changed.send(Candidacy, cell=cell, candidacy=candidacy)
    if close_spot_checks(candidacy.cell):
        signals.spot_checks_closed.send(Candidacy, cell=candidacy.cell)
        candidacy.refresh_from_db(fields=["current"])  # They may have ended it.
    return dossier


def count_settlement(candidacy: Candidacy, response_id: int, question_digest: str) -> None:
    """Reopen a stored prefix if one of its labels was just settled. The caller then advances the candidacy."""
    dossier = Dossier(candidacy)
    name = next((d.name for d in dossier.dimensions if d.question_digest == question_digest), None)
    row = next((row for row in dossier.counted if row.response_id == response_id), None)
    if not (candidacy.decided_prefix and name and row):
        return
    if candidacy.certificate_id is None:
        candidacy.decided_prefix = None
    elif _is_error(dossier, dossier.counted_row(row), name):
        candidacy.decided_prefix = _still_passing(dossier)


def _still_passing(dossier: Dossier) -> dict[str, Any] | None:
    """Count a signed pass again. Disputes that opened after it decided still wait for their own settlement."""
    rows = [dossier.counted_row(row) for row in dossier.frame]
    for now, then in zip(rows, dossier.prefix.rows, strict=False):
        now["labels"] = {d: then["labels"][d] if label == DISPUTED else label for d, label in now["labels"].items()}
    recounted = dossier.count(rows)
    unchecked = dossier.candidacy.check_failures and any(
        dossier.labels.unchecked(row.response_id) for row in dossier.frame[: len(recounted.rows)]
    )
    return recounted._asdict() if recounted.outcome == Outcome.PASSED and not unchecked else None


def _is_error(dossier: Dossier, row: CountedRow, name: str) -> bool:
    return overturns(row["labels"][name], flagged=bool(dossier.method.sample([row], [name]).flagged.item()))


def _ran_out(dossier: Dossier) -> bool:
    all_counted = len(dossier.counted) == len(dossier.frame) < dossier.bars.max_labels
    return dossier.frozen and dossier.provisional.outcome == Outcome.OPEN and all_counted


def refresh(cell_id: int) -> None:
    """The job that brings a cell up to date. It lets go of the lock between chunks, so ingest carries on."""
    load_libraries()
    while True:
        with transaction.atomic():
            candidacy = candidacy_of(lock_cell(cell_id))
            if not count_new_calls(candidacy):
                dossier = advance_candidacy(candidacy)
                signals.refreshed.send(Candidacy, cell=candidacy.cell)
                break
    insights = insights_into(dossier).model_dump(mode="json")
    # If the report has moved on meanwhile, a newer job is due and these would be out of date.
    Candidacy.objects.filter(pk=candidacy.pk, report=candidacy.report).update(insights=insights)

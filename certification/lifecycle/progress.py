"""Moving a candidacy through the gate as its evidence grows."""

from django.db import transaction

from certification import signals
from certification.evidence.dossier import Dossier
from certification.evidence.frames import extend_frame
from certification.evidence.insights import insights_into
from certification.evidence.report import report_on
from certification.evidence.tally import count_new_calls
from certification.labels.spot_checks import close_spot_checks
from certification.lifecycle.candidacies import Cause, candidacy_of, withdraw_certificate
from certification.models import Candidacy
from certification.rules.gate import State
from certification.stats import load_libraries
from certification.stats.discrimination import Outcome
from core.ledger.writing import SYSTEM, record
from judges.cells import lock_cell


def advance_candidacy(candidacy: Candidacy, *, actor: str = SYSTEM) -> Dossier:
    """Weigh the evidence and act on it: extend the frame, store the state, or withdraw the certificate.

    The caller holds the cell's lock.
    """
    dossier = Dossier(candidacy)
    if _ran_out(dossier) and extend_frame(candidacy, len(dossier.frame)):
        dossier = Dossier(candidacy)
    if dossier.prefix.outcome != Outcome.OPEN:
        candidacy.decided_prefix = dossier.prefix._asdict()

    state, next_step, awaits = dossier.standing()
    if state != State.CERTIFIED:
        detail = f"The evidence no longer passes the gate. {next_step}"
        withdraw_certificate(candidacy, Cause.EVIDENCE_CHANGED, detail, actor=actor)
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


def _ran_out(dossier: Dossier) -> bool:
    all_counted = len(dossier.counted) == len(dossier.frame) < dossier.bars.max_labels
    return dossier.frozen and dossier.prefix.outcome == Outcome.OPEN and all_counted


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

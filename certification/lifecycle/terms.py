"""What new terms do to a candidacy's evidence."""

from certification.evidence.dossier import Dossier
from certification.evidence.outliers import pick_outliers
from certification.jobs import request_refresh
from certification.lifecycle.candidacies import Cause, withdraw_certificate
from certification.lifecycle.progress import advance_candidacy
from certification.models import Candidacy
from certification.rules.gate import soak_shortfall

SOAK_OUTGROWN = "The new terms ask more of the soak than was approved."


def soak_suffices(candidacy: Candidacy) -> bool:
    """Say whether the soak that was approved, if any, still meets the candidacy's terms."""
    return not (
        candidacy.frozen_at and soak_shortfall(Dossier(candidacy).soak, candidacy.terms.policy, candidacy.method)
    )


def judge_under_new_terms(candidacy: Candidacy, *, actor: str) -> bool:
    """Keep the evidence and weigh it afresh. Returns False, and does nothing, if the soak no longer suffices."""
    if not soak_suffices(candidacy):
        return False
    withdraw_certificate(candidacy, Cause.TERMS_CHANGED, "The cell's terms changed.", actor=actor)
    candidacy.decided_prefix = candidacy.decline = None
    candidacy.save(update_fields=["decline"])
    if candidacy.frozen_at:
        pick_outliers(candidacy)
    advance_candidacy(candidacy, actor=actor)
    request_refresh([candidacy.cell_id])
    return True

"""What a change of contract, or a call from some other judge, does to a candidacy."""

from datetime import datetime

from django.utils import timezone

from certification.evidence.dossier import Dossier
from certification.evidence.outliers import pick_outliers
from certification.jobs import request_refresh
from certification.lifecycle.candidacies import (
    Cause,
    candidacy_of,
    open_candidacy,
    start_again,
    withdraw_certificate,
)
from certification.lifecycle.progress import advance_candidacy
from certification.rules.gate import State, soak_shortfall
from judges.calls.matching import explain_mismatch
from judges.calls.receipts import Loss
from judges.calls.storage import NewCall
from judges.cells import CLOCK_SKEW, why_ungrantable
from judges.models import Cell


def on_identity_changed(*, cell: Cell, actor: str, **_: object) -> None:
    if cell.revision == 1:
        open_candidacy(cell, "The cell was created.", actor=actor)
    else:
        start_again(cell, Cause.IDENTITY_CHANGED, "The judge, its rubric or its scope changed.", actor=actor)


def on_terms_changed(*, cell: Cell, actor: str, **_: object) -> None:
    """The evidence is kept and judged afresh, unless the soak that was approved no longer suffices."""
    candidacy = candidacy_of(cell)
    if candidacy.frozen_at and soak_shortfall(Dossier(candidacy).soak, cell.terms.policy, candidacy.method):
        start_again(cell, Cause.TERMS_CHANGED, "The new terms ask more of the soak than was approved.", actor=actor)
        return
    withdraw_certificate(candidacy, Cause.TERMS_CHANGED, "The cell's terms changed.", actor=actor)
    candidacy.decided_prefix = candidacy.decline = None
    candidacy.save(update_fields=["decline"])
    if candidacy.frozen_at:
        pick_outliers(candidacy)
    advance_candidacy(candidacy, actor=actor)
    request_refresh([cell.pk])


def on_mismatch_seen(*, cell: Cell, call: NewCall, made_by: datetime, actor: str, **_: object) -> Loss | None:
    """A call that would revoke a grant also stops one from being signed, whichever of the two comes first."""
    candidacy = candidacy_of(cell)
    if candidacy.certificate:
        granted_at, loss = candidacy.certificate.issued_at, Loss.CERTIFICATE if why_ungrantable(cell) else Loss.GRANT
    elif candidacy.state == State.AWAITING_CONFIRMATION:
        granted_at, loss = timezone.now(), Loss.APPROVAL
    else:
        return None
    if made_by < granted_at - CLOCK_SKEW:
        return None
    cause = explain_mismatch(call.mismatch, model=call.model, cell=cell)
    start_again(cell, Cause.MISMATCHED_CALL, f"The live call {call.given_id!r} did not match. {cause}", actor=actor)
    return loss


def on_calls_arrived(*, cell: Cell, **_: object) -> None:
    request_refresh([cell.pk])

"""What a change of contract, or a call from some other judge, does to a candidacy."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone

from certification.jobs import request_refresh
from certification.lifecycle.candidacies import (
    Cause,
    candidacy_of,
    open_candidacies,
    start_again,
)
from certification.lifecycle.successors import JUDGE_CHANGED, promote_successor
from certification.lifecycle.terms import SOAK_OUTGROWN, judge_under_new_terms
from certification.models import GroupTally
from certification.rules.gate import State
from judges.calls.receipts import Loss
from judges.cells import CLOCK_SKEW, why_ungrantable
from judges.models import Cell


def on_cells_created(*, cells: Sequence[Cell], actor: str, **_: object) -> None:
    open_candidacies(cells, "The cell was created.", actor=actor)


def on_identity_changed(*, cell: Cell, actor: str, **_: object) -> None:
    if not promote_successor(cell, actor=actor):
        start_again(cell, Cause.IDENTITY_CHANGED, JUDGE_CHANGED, actor=actor)


def on_terms_changed(*, cell: Cell, actor: str, **_: object) -> None:
    if not judge_under_new_terms(candidacy_of(cell), actor=actor):
        start_again(cell, Cause.TERMS_CHANGED, SOAK_OUTGROWN, actor=actor)


def on_mismatch_seen(*, cell: Cell, detail: str, made_by: datetime, actor: str, **_: object) -> Loss | None:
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
    start_again(cell, Cause.MISMATCHED_CALL, detail, actor=actor)
    return loss


def on_calls_arrived(*, cell: Cell, **_: object) -> None:
    request_refresh([cell.pk])


def on_calls_withdrawn(*, cell: Cell, **_: object) -> None:
    """Have the cell's calls counted from the start. A running count cannot forget some of them."""
    cell.candidacies.filter(current=True).update(tally=None)
    GroupTally.objects.filter(candidacy__cell=cell).delete()
    request_refresh([cell.pk])

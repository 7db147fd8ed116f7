"""Ending a grant. It always happens in the transaction that gives cause, and never waits for a job."""

from django.db import transaction
from django.utils import timezone

from certification.lifecycle.candidacies import Cause, candidacy_of, live_candidacies, start_again
from core.ledger.writing import SYSTEM, record
from grants import webhooks
from judges.cells import lock_cell
from judges.models import Cell


def on_certificate_withdrawn(*, cell: Cell, cause: Cause, detail: str, actor: str, **_: object) -> None:
    for grant in cell.grants.filter(revoked_at=None):
        grant.revoked_at, grant.revoked_by, grant.cause, grant.detail = timezone.now(), actor, cause, detail
        grant.save()
        record("grant.revoked", actor=actor, subject=cell.name, grant=grant.pk, cause=cause, detail=detail)
        webhooks.announce("grant.revoked", cell=cell.name, cause=cause, detail=detail)


def revoke_leftover(cell: Cell) -> None:
    """Record the end of a grant that outlived its certificate. Every read already takes it as revoked."""
    if candidacy_of(cell).certificate_id is None:
        detail = "Its certificate had been withdrawn."
        on_certificate_withdrawn(cell=cell, cause=Cause.EVIDENCE_CHANGED, detail=detail, actor=SYSTEM)


@transaction.atomic
def revoke(cell: Cell, *, actor: str, note: str) -> None:
    """Turn reflection off. A cell with no certificate is left as it is, so it is safe to ask twice."""
    cell = lock_cell(cell.pk)
    if live_candidacies().filter(cell=cell).exclude(certificate=None).exists():  # A successor's would bring one back.
        start_again(cell, Cause.PERSON, f"Revoked by {actor}. {note}".strip(), actor=actor)


@transaction.atomic
def restart(cell: Cell, *, actor: str, note: str) -> None:
    start_again(lock_cell(cell.pk), Cause.RESTARTED, f"Restarted by {actor}. {note}".strip(), actor=actor)

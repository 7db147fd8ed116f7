"""Staging a new judge beside the present one, and cutting over to it."""

from django.db import transaction
from django.utils import timezone

from certification import signals
from certification.evidence.predecessors import ROWS_LAST
from certification.jobs import request_refresh
from certification.lifecycle.candidacies import (
    Cause,
    end_candidacy,
    find_candidacy,
    new_successor,
    stand_beside,
    start_again,
    successor_of,
    withdraw_certificate,
    withdraw_successor,
)
from certification.lifecycle.progress import advance_candidacy
from certification.lifecycle.samples import draw_samples
from certification.lifecycle.terms import SOAK_OUTGROWN, judge_under_new_terms, soak_suffices
from certification.models import Candidacy
from certification.rules.certificate import SIGNATURE_LASTS
from core.errors import Conflict
from core.ledger.writing import record
from judges.cells import lock_cell
from judges.contracts.schema import Terms
from judges.models import Cell, Identity

JUDGE_CHANGED = "The judge, its rubric or its scope changed."


def stage_successor(cell: Cell, identity: Identity, terms: Terms, *, actor: str) -> Candidacy:
    """Stage this judge beside a locked cell's. Its sample is still to be drawn.

    If it was staged before it carries on, so that neither its labels nor its losses are shed.
    """
    successor, stored = _earlier_run(cell, identity), terms.model_dump()
    if successor and successor.staged and successor.terms == terms:
        return successor
    new_terms = successor is not None and successor.terms != terms
    if successor:
        successor.staged_terms, successor.staged_by = stored, actor
    if successor is None or not soak_suffices(successor):
        successor = new_successor(cell, identity, stored, "It was staged as a successor.", staged_by=actor)
    if not successor.staged:
        withdraw_successor(cell, Cause.WITHDRAWN, "Another successor was staged.", actor=actor)
    withdraw_certificate(successor, Cause.TERMS_CHANGED, "It was staged again, under other terms.", actor=actor)
    stand_beside(successor, actor=actor)
    if new_terms:
        judge_under_new_terms(successor, actor=actor)
    return successor


def draw_for_successor(cell: Cell, *, actor: str) -> None:
    """Do at once what the job would for a successor that was just staged. The cell is not locked."""
    draw_samples(cell)
    with transaction.atomic():
        if successor := successor_of(lock_cell(cell.pk)):
            advance_candidacy(successor, actor=actor)


def as_if_staged(cell: Cell, identity: Identity, terms: Terms) -> Candidacy:
    """Give the successor that staging would, for a dry run. The identity may be unsaved, and nothing is stored."""
    successor = _earlier_run(cell, identity) if identity.pk else None
    successor = successor or new_successor(cell, identity, {}, "", staged_by="a dry run")
    successor.staged_terms = terms.model_dump()
    return successor


def _earlier_run(cell: Cell, identity: Identity) -> Candidacy | None:
    """Find this judge's successor, staged or withdrawn, while its evidence is still fresh."""
    if (staged := successor_of(cell)) and staged.identity == identity:
        return staged
    oldest = max(filter(None, [cell.cut_at, timezone.now() - ROWS_LAST]))
    runs = cell.candidacies.filter(identity=identity, opened_at__gte=oldest).exclude(staged_terms=None)
    return runs.order_by("id").last()


@transaction.atomic
def withdraw(cell: Cell, *, actor: str, seen: tuple[int, int | None] | None = None) -> None:
    """Withdraw the successor, if it is still the candidacy, with the certificate, that was `seen`."""
    cell = lock_cell(cell.pk)
    successor = find_candidacy(cell, successor=True)
    if seen not in (None, (successor.pk, successor.certificate_id)):
        raise Conflict("identity_changed", "The successor is no longer the one that you saw.")
    withdraw_successor(cell, Cause.WITHDRAWN, f"Withdrawn by {actor}.", actor=actor)


def promote_successor(cell: Cell, *, actor: str) -> bool:
    """Make the successor the cell's candidacy, if it is the judge that was just applied. The cell is locked."""
    if (successor := _earlier_run(cell, cell.identity)) is None:
        return False
    end_candidacy(cell, Cause.IDENTITY_CHANGED, JUDGE_CHANGED, actor=actor)
    if hindrance := why_not_cut_over(successor, cell.terms):
        withdraw_certificate(successor, Cause.NOT_CUT_OVER, hindrance, actor=actor)
    same_terms = successor.terms == cell.terms
    if successor.staged:
        cell.staged_identity = None
        cell.save(update_fields=["staged_identity"])
    successor.staged, successor.staged_terms, successor.current = False, None, True
    successor.save()
    record("successor.promoted", actor=actor, subject=cell.name, candidacy=successor.pk)
    request_refresh([cell.pk])
    if same_terms:
        advance_candidacy(successor, actor=actor)
    elif not judge_under_new_terms(successor, actor=actor):
        start_again(cell, Cause.TERMS_CHANGED, SOAK_OUTGROWN, actor=actor)
    successor.refresh_from_db(fields=["current", "certificate"])  # Weighing it again may have cut the cell.
    if successor.current and successor.certificate_id:
        signals.cut_over.send(Candidacy, cell=cell, candidacy=successor, actor=actor)
    return True


def why_not_cut_over(successor: Candidacy, terms: Terms) -> str:
    """Say why the successor's signature would not hold if it were applied now under these terms; "" if it would."""
    if successor.certificate is None:
        return "It is not certified yet."
    if successor.terms != terms:
        return "It was applied under other terms than those that were signed."
    if timezone.now() - successor.certificate.issued_at > SIGNATURE_LASTS:
        return f"It was signed over {SIGNATURE_LASTS.days} days ago."
    return ""

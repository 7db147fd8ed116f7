"""What follows when a reviewer sends an answer again, with other labels or with another note."""

from collections.abc import Sequence

from certification.labels.index import LabelIndex
from certification.labels.saving import NewLabel, open_dispute
from certification.models import Label, Lease
from certification.review import disputes
from certification.review.sight import rulings_after_sight, shown_to
from certification.rules.truth import Answer, resolve
from core.accounts.roles import Role
from core.ledger.writing import record
from core.models import User


def follow_up(corrections: Sequence[NewLabel], reviewer: User) -> None:
    """See that each saved correction either counts or is before an approver. The surface is locked."""
    for one in corrections:
        given = LabelIndex([one.dimension], [one.response_id]).on(one.response_id, one.dimension.name)
        if resolve(given) != one.value:  # `invented` outweighs a later `fail`, until a settlement replaces both.
            open_dispute(one.response_id, one.dimension, "correction")
    for one in corrections:
        _settle_if_harmless(one, reviewer)


def _settle_if_harmless(correction: NewLabel, reviewer: User) -> None:
    """Take a lone approver's correction at once, if it cannot favour a judge.

    `invented` can cut a cell, so it always waits for the page that says so.
    """
    response, question = correction.response_id, correction.dimension.question_digest
    if correction.value == Answer.INVENTED or not reviewer.holds(Role.APPROVER):
        return
    dispute = disputes.open_disputes().filter(response=response, question_digest=question).first()
    has_seen = shown_to(reviewer).filter(response=response).exists()
    if dispute and has_seen and correction.value in rulings_after_sight(dispute):
        disputes.settle(dispute.pk, approver=reviewer, label=correction.value, note=correction.note)


def add_late_note(lease: Lease, note: str) -> None:
    """Put into the history a note that came with a repeated answer, as after a lost reply. Labels never change."""
    own_labels = Label.objects.filter(response=lease.response_id, reviewer=lease.reviewer_id)
    if not note or note == lease.late_note or own_labels.filter(note=note).exists():
        return
    name, response = lease.reviewer.name, lease.response
    record("label.noted", actor=name, subject=response.surface.name, response=response.digest, reviewer=name, note=note)
    lease.late_note = note
    lease.save(update_fields=["late_note"])

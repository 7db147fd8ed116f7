"""Disputes, which an approver settles without sight of the judge's verdict."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import BaseModel

from certification.labels.index import counting_labels
from certification.labels.saving import NewLabel, lock_surface, save_labels
from certification.labels.spot_checks import standing_checks
from certification.lifecycle.candidacies import live_candidacies
from certification.lifecycle.progress import advance_cell
from certification.lifecycle.settlements import count_settlement
from certification.models import BridgePick, Dispute, FrameRow, Lease
from certification.review.queue import Question, Shown, question
from certification.rules.truth import Answer, Source
from core.errors import Conflict, Forbidden, NotFound
from core.models import User
from judges.contracts.schema import Dimension
from judges.models import Response


class Opinion(BaseModel):
    reviewer: str
    label: str
    note: str


class Case(BaseModel):
    id: int
    surface: str
    cause: str
    opened_at: datetime
    response: Shown
    dimension: Question
    labels: list[Opinion]
    can_settle: bool


def open_disputes() -> QuerySet[Dispute]:
    return Dispute.objects.filter(settlement=None).exclude(response__body="").select_related("response__surface")


def _shown_to(approver: User) -> QuerySet[Lease]:
    return Lease.objects.filter(reviewer=approver, revealed=True)


def settleable_first(disputes: QuerySet[Dispute], approver: User) -> QuerySet[Dispute]:
    return disputes.order_by(Exists(_shown_to(approver).filter(response=OuterRef("response_id"))), "id")


def cases(disputes: Sequence[Dispute], approver: User) -> list[Case]:
    responses = [dispute.response_id for dispute in disputes]
    seen = set(_shown_to(approver).filter(response__in=responses).values_list("response_id", flat=True))
    opinions = defaultdict(list)
    # Sorted by value, and without a correction's note: either could give the verdict away.
    labels = counting_labels().filter(response__in=responses)
    for label in labels.select_related("reviewer").order_by("value", "reviewer__name"):
        note = "" if label.source == Source.CORRECTION else label.note
        opinions[label.response_id, label.question_digest].append(
            Opinion(reviewer=label.reviewer.name, label=label.value, note=note)
        )
    return [
        Case(
            id=dispute.pk,
            surface=dispute.response.surface.name,
            cause=dispute.cause,
            opened_at=dispute.opened_at,
            response=Shown(**dispute.response.parts),
            dimension=question(Dimension.model_validate(dispute.dimension)),
            labels=opinions[dispute.response_id, dispute.question_digest],
            can_settle=dispute.response_id not in seen,
        )
        for dispute in disputes
    ]


def find_dispute(dispute_id: int) -> Dispute:
    dispute = Dispute.objects.select_related("response__surface").filter(pk=dispute_id).first()
    if dispute is None:
        raise NotFound("unknown_dispute", f"There is no dispute {dispute_id}.")
    return dispute


@transaction.atomic
def settle(dispute_id: int, *, approver: User, label: str, note: str) -> None:
    dispute = find_dispute(dispute_id)
    cells = lock_surface(dispute.response.surface_id)
    if not Dispute.objects.filter(pk=dispute_id, settlement=None).exists():
        raise Conflict("already_settled", "This dispute has been settled.")
    if _shown_to(approver).filter(response=dispute.response_id).exists():
        raise Forbidden(
            "saw_verdict", "You were shown the judge's verdict on this item, so another approver must settle it."
        )

    if not Response.objects.filter(pk=dispute.response_id).exclude(body="").exists():
        raise Conflict("erased", "This response has been erased, so nobody can settle it. It counts against the judge.")
    ruling = NewLabel(dispute.response_id, Dimension.model_validate(dispute.dimension), Answer(label), note)
    [dispute.settlement] = save_labels(
        dispute.response.surface, [ruling], reviewer=approver, source=Source.SETTLEMENT, actor=approver.name
    )
    dispute.save(update_fields=["settlement"])
    # Here and now, since it may undo a grant.
    framed = FrameRow.objects.filter(response=dispute.response_id).values("candidacy")
    bridged = BridgePick.objects.filter(response=dispute.response_id).values("candidacy")
    counting = list(live_candidacies().filter(Q(pk__in=framed) | Q(pk__in=bridged)))
    for candidacy in counting:
        candidacy.cell = cells[candidacy.cell_id]
        count_settlement(candidacy, dispute.response_id, dispute.question_digest)
    checking = standing_checks().filter(response=dispute.response_id).values_list("cell_id", flat=True)
    for cell_id in sorted({*checking, *(candidacy.cell_id for candidacy in counting)}):
        advance_cell(cells[cell_id], actor=approver.name)

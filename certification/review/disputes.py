"""Disputes, which an approver settles without sight of the judge's verdict wherever one can."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import BaseModel

from certification.labels.index import counting_labels
from certification.labels.reopening import reopen_checks_on
from certification.labels.saving import NewLabel, lock_surface, save_labels
from certification.lifecycle.candidacies import live_candidacies
from certification.lifecycle.progress import weighing
from certification.lifecycle.settlements import count_settlement
from certification.lifecycle.shared_labels import advance_cells_at_stake
from certification.models import BridgePick, Dispute, FrameRow
from certification.review.queue import Question, Shown, question
from certification.review.sight import JUDGE_ERROR, RULINGS, rulings_after_sight, shown_to
from certification.review.stakes import Losses, losses_since, standings_on, warnings_on
from certification.rules.truth import Answer, Source
from certification.stats.discrimination import Outcome
from core.canonical import sha256
from core.errors import Conflict, Forbidden, NotFound, Refusal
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
    settle_as: list[str]  # The labels that you may give it.
    warnings: list[str]  # What a ruling could end.

    @property
    def stakes_digest(self) -> str:
        """Digest what a ruling weighs, besides the response."""
        return sha256(self.model_dump_json(include={"labels", "warnings"}))[:12]


def open_disputes() -> QuerySet[Dispute]:
    return Dispute.objects.filter(settlement=None).exclude(response__body="").select_related("response__surface")


def settleable_first(disputes: QuerySet[Dispute], approver: User) -> QuerySet[Dispute]:
    return disputes.order_by(Exists(shown_to(approver).filter(response=OuterRef("response_id"))), "id")


def cases(disputes: Sequence[Dispute], approver: User) -> list[Case]:
    responses = [dispute.response_id for dispute in disputes]
    seen = set(shown_to(approver).filter(response__in=responses).values_list("response_id", flat=True))
    opinions = defaultdict(list)
    # Sorted by value, and without a correction's note: either could give the verdict away.
    labels = counting_labels().filter(response__in=responses)
    for label in labels.select_related("reviewer").order_by("value", "reviewer__name"):
        note = "" if label.source == Source.CORRECTION else label.note
        opinions[label.response_id, label.question_digest].append(
            Opinion(reviewer=label.reviewer.name, label=label.value, note=note)
        )
    rulings = {one.pk: rulings_after_sight(one) if one.response_id in seen else RULINGS for one in disputes}
    warnings = warnings_on(responses)
    return [
        Case(
            id=dispute.pk,
            surface=dispute.response.surface.name,
            cause=dispute.cause,
            opened_at=dispute.opened_at,
            response=Shown(**dispute.response.parts),
            dimension=question(Dimension.model_validate(dispute.dimension)),
            labels=opinions[dispute.response_id, dispute.question_digest],
            can_settle=bool(rulings[dispute.pk]),
            settle_as=rulings[dispute.pk],
            warnings=warnings[dispute.response_id],
        )
        for dispute in disputes
    ]


def find_dispute(dispute_id: int) -> Dispute:
    dispute = Dispute.objects.select_related("response__surface").filter(pk=dispute_id).first()
    if dispute is None:
        raise NotFound("unknown_dispute", f"There is no dispute {dispute_id}.")
    return dispute


def why_closed(dispute: Dispute) -> str:
    """Say why a dispute is not among the open ones."""
    if ruling := dispute.settlement:
        return f"{ruling.reviewer.name} has already ended this dispute. {receipt(ruling.value)}"
    return "This response has been erased, so nobody can settle it. It counts against the judge."


def receipt(label: str) -> str:
    return "Closed as the judge's error." if label in (JUDGE_ERROR, Answer.UNSURE) else f"Settled as {label}."


@weighing
def settle(dispute_id: int, *, approver: User, label: str, note: str, seen: str | None = None) -> Losses:
    """End a dispute, and say what that cost the cells on its surface. `seen` is the case's `stakes_digest`."""
    dispute = find_dispute(dispute_id)
    cells = lock_surface(dispute.response.surface_id)
    if not Dispute.objects.filter(pk=dispute_id, settlement=None).exists():
        raise Conflict("already_settled", "This dispute has been settled.")
    has_seen = shown_to(approver).filter(response=dispute.response_id).exists()
    _require_open_to(dispute, label, has_seen=has_seen)
    if not Response.objects.filter(pk=dispute.response_id).exclude(body="").exists():
        raise Conflict("erased", why_closed(dispute))
    if seen is not None and seen != cases([dispute], approver)[0].stakes_digest:
        raise Conflict("dispute_moved", "Its labels, or what a ruling could end, have changed. Read it again.")
    before = standings_on(dispute.response.surface_id)
    # Settled as unsure, a response stays disputed under every method, and so counts against every judge.
    value = Answer.UNSURE if label == JUDGE_ERROR else Answer(label)
    ruling = NewLabel(dispute.response_id, Dimension.model_validate(dispute.dimension), value, note)
    [dispute.settlement_id] = save_labels(
        dispute.response.surface, [ruling], reviewer=approver, source=Source.SETTLEMENT, actor=approver.name
    )
    dispute.save(update_fields=["settlement"])
    # Here and now, since it may undo a grant. A check can have closed just as its dispute opened.
    reopen_checks_on({(dispute.response_id, dispute.question_digest)})
    framed = FrameRow.objects.filter(response=dispute.response_id).values("candidacy")
    bridged = BridgePick.objects.filter(response=dispute.response_id).values("candidacy")
    counting = list(live_candidacies().filter(Q(pk__in=framed) | Q(pk__in=bridged)))
    for candidacy in counting:
        candidacy.cell = cells[candidacy.cell_id]
        is_rejected = (candidacy.decided_prefix or {}).get("outcome") == Outcome.REJECTED
        if not (has_seen and is_rejected):  # Counting again could lift the rejection.
            count_settlement(candidacy, dispute.response_id, dispute.question_digest)
    counted_in = {candidacy.cell_id for candidacy in counting}
    advance_cells_at_stake(cells, response=dispute.response_id, also=counted_in, actor=approver.name)
    return losses_since(before, dispute.response.surface_id)


def _require_open_to(dispute: Dispute, label: str, *, has_seen: bool) -> None:
    rulings = rulings_after_sight(dispute) if has_seen else RULINGS
    if label in rulings:
        return
    if not has_seen:
        raise Refusal("invalid_label", "You have not seen the verdict, so settle this as pass, fail or invented.")
    way_out = f"you can settle it only as {' or '.join(rulings)}" if rulings else "another approver must settle it"
    raise Forbidden("saw_verdict", f"You were shown the judge's verdict on this item, so {way_out}.")

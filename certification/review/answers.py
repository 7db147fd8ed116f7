"""Taking a reviewer's answer, and only then showing them what the judge said."""

from collections.abc import Mapping
from typing import Any, Literal
from uuid import UUID

from django.db import transaction
from pydantic import BaseModel

from certification.labels.index import LabelIndex
from certification.labels.saving import NewLabel, lock_surface, save_labels, unsettled
from certification.lifecycle.candidacies import live_candidacies
from certification.lifecycle.progress import advance_cell
from certification.models import Lease, Outlier, SpotCheck
from certification.review.queue import asked_in, find_lease
from certification.rules.truth import Answer, Source, overturns
from core.accounts.roles import Role
from core.errors import Conflict, Refusal
from core.models import User
from core.prose import listing
from judges.models import Cell


class Comparison(BaseModel):
    label: str
    score: Any
    flagged: bool
    result: Literal["confirmed", "overturned", "unsure"]


class Suspicion(BaseModel):
    kind: str
    detail: str


class Reveal(BaseModel):
    """`withheld` is true, and the rest empty, for an approver who may yet have to settle this item."""

    id: UUID
    withheld: bool = False
    dimensions: dict[str, Comparison] = {}
    critique: str | None = None
    outlier: Suspicion | None = None


@transaction.atomic
def answer(lease_id: UUID, reviewer: User, labels: Mapping[str, Answer], note: str = "") -> Reveal:
    """Sending the same answer again changes nothing. A different one is a correction, and opens a dispute."""
    lease = find_lease(lease_id, reviewer)
    cell = lock_surface(lease.response.surface_id)[lease.candidacy.cell_id]
    lease.refresh_from_db(fields=["ending", "answer", "revealed"])
    if lease.ending not in ("", "answered"):
        raise Conflict("lease_ended", "This item was handed back, or its lease ran out and it was given out again.")
    if set(labels) != set(lease.dimensions):
        raise Refusal("invalid_labels", f"Give one label for each of {listing(lease.dimensions)}, and no others.")
    if not lease.response.body and set(labels.values()) != {Answer.UNSURE}:
        raise Conflict("erased", "This response has been erased, so the only answer is unsure.")

    before = lease.answer or {}
    new_labels = [
        NewLabel(lease.response_id, d, labels[d.name], note)
        for d in asked_in(lease)
        if labels[d.name] != before.get(d.name)
    ]
    if new_labels:
        source = Source.CORRECTION if before else Source.REVIEW
        save_labels(cell.surface, new_labels, reviewer=reviewer, source=source, actor=reviewer.name)
        advance_cell(cell)
    lease.ending, lease.answer = "answered", dict(labels)
    lease.revealed |= not (reviewer.holds(Role.APPROVER) and _may_need_settling(lease, cell))
    lease.save(update_fields=["ending", "answer", "revealed"])
    return reveal(lease)


def _may_need_settling(lease: Lease, cell: Cell) -> bool:
    dimensions, response = cell.identity.dimensions + asked_in(lease), lease.response_id
    checked = lease.candidacy.check_failures or live_candidacies().filter(cell=cell, check_failures=True).exists()
    awaits_check = checked and LabelIndex(asked_in(lease), [response]).unchecked(response)
    return bool(awaits_check or unsettled([response], dimensions))


def reveal(lease: Lease) -> Reveal:
    if not lease.revealed:
        return Reveal(id=lease.id, withheld=True)
    scores = lease.call.scores
    flagged = lease.candidacy.identity.flagged(scores)
    picked = {"candidacy": lease.candidacy, "response": lease.response_id}
    outlier = Outlier.objects.filter(**picked).first() or SpotCheck.objects.filter(**picked).exclude(detail="").first()
    return Reveal(
        id=lease.id,
        dimensions={name: _compare(label, scores.get(name), name in flagged) for name, label in lease.answer.items()},
        critique=lease.call.judge_text.get("critique"),
        outlier=Suspicion(kind=outlier.kind, detail=outlier.detail) if outlier else None,
    )


def _compare(label: str, score: Any, flagged: bool) -> Comparison:
    if label == Answer.UNSURE:
        return Comparison(label=label, score=score, flagged=flagged, result="unsure")
    result: Any = "overturned" if overturns(label, flagged=flagged) else "confirmed"
    return Comparison(label=label, score=score, flagged=flagged, result=result)

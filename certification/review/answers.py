"""Taking a reviewer's answer, and only then showing them what the judge said."""

from collections.abc import Mapping
from typing import Any, Literal
from uuid import UUID

from django.utils import timezone
from pydantic import BaseModel

from certification.labels.saving import NewLabel, lock_surface, save_labels
from certification.lifecycle.progress import weighing
from certification.lifecycle.shared_labels import advance_cells_at_stake
from certification.models import Lease, Outlier, SpotCheck
from certification.review.askings import Asking, asked_in, askings_in
from certification.review.blindness import may_be_asked_more, may_need_settling
from certification.review.corrections import add_late_note, follow_up
from certification.review.queue import find_lease
from certification.rules.truth import Answer, Source, overturns
from core.accounts.roles import Role
from core.accounts.tokens import ANYWHERE, TokenScope
from core.errors import Conflict, Refusal
from core.models import User
from core.prose import listing
from judges.models import Call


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


class JudgeReveal(BaseModel):
    cell: str
    successor: bool
    dimensions: dict[str, Comparison]  # By their names in the item.
    critique: str | None
    outlier: Suspicion | None


class SharedReveal(Reveal):
    """For an item that asked for a whole surface. The other fields speak for the first judge to ask each question."""

    judges: list[JudgeReveal] = []


def answer(
    lease_id: UUID, reviewer: User, labels: Mapping[str, Answer], note: str = "", token_scope: TokenScope = ANYWHERE
) -> Reveal:
    """Save an answer. Sending it again adds only a new note, and a different one is a correction."""
    lease = find_lease(lease_id, reviewer, token_scope)
    _save_answer(lease, reviewer, labels, note)
    return reveal(lease, judges_revealed(lease))


@weighing
def _save_answer(lease: Lease, reviewer: User, labels: Mapping[str, Answer], note: str) -> None:
    cells = lock_surface(lease.response.surface_id)
    lease.refresh_from_db(fields=["ending", "answer", "revealed", "expires_at", "late_note"])
    if lease.ending not in ("", "answered"):
        raise Conflict("lease_ended", "This item was handed back, or its lease ran out and it was given out again.")
    if set(labels) != set(lease.dimensions):
        raise Refusal("invalid_labels", f"Give one label for each of {listing(lease.dimensions)}, and no others.")
    if not lease.response.body and set(labels.values()) != {Answer.UNSURE}:
        raise Conflict("erased", "This response has been erased, so the only answer is unsure.")

    before = lease.answer or {}
    new_labels = [
        NewLabel(lease.response_id, dimension, labels[name], note)
        for name, dimension in asked_in(lease).items()
        if labels[name] != before.get(name)
    ]
    if before:
        _reveal_if_allowed(lease, reviewer)  # Once nothing was left to settle, other pages showed them the verdict.
    else:
        lease.expires_at = timezone.now()
    if not new_labels:
        add_late_note(lease, note)
    else:
        source, surface = Source.CORRECTION if before else Source.REVIEW, cells[lease.candidacy.cell_id].surface
        save_labels(surface, new_labels, reviewer=reviewer, source=source, actor=reviewer.name)
        asked = {asking.candidacy.cell_id for asking in askings_in(lease)}
        advance_cells_at_stake(cells, response=lease.response_id, also=asked)
        if before:
            follow_up(new_labels, reviewer)
    lease.ending, lease.answer = "answered", dict(labels)
    lease.save(update_fields=["ending", "answer", "expires_at"])
    _reveal_if_allowed(lease, reviewer)


def _reveal_if_allowed(lease: Lease, reviewer: User) -> None:
    if not lease.revealed and not (reviewer.holds(Role.APPROVER) and may_need_settling(lease)):
        lease.revealed = True
        lease.save(update_fields=["revealed"])


def judges_revealed(lease: Lease) -> list[JudgeReveal]:
    return [_reveal_judge(lease, asking) for asking in askings_in(lease)] if lease.revealed else []


def reveal(lease: Lease, judges: list[JudgeReveal]) -> Reveal:
    shape = Reveal if lease.askings is None else SharedReveal
    if not lease.revealed:
        return shape(id=lease.id, withheld=True)
    compared = {name: one for judge in reversed(judges) for name, one in judge.dimensions.items()}
    return shape(
        id=lease.id,
        dimensions={name: compared[name] for name in lease.answer},
        critique=judges[0].critique,
        outlier=judges[0].outlier,
        **({} if lease.askings is None else {"judges": judges}),
    )


def _reveal_judge(lease: Lease, asking: Asking) -> JudgeReveal:
    candidacy, call = asking.candidacy, Call.with_withdrawn.get(pk=asking.call_id)
    flagged = candidacy.identity.flagged(call.scores)
    picked = {"candidacy": candidacy, "response": lease.response_id}
    outlier = Outlier.objects.filter(**picked).first() or SpotCheck.objects.filter(**picked).exclude(detail="").first()
    # Both speak of all the judge's questions, and not only of those that were asked.
    quiet = lease.askings is not None and may_be_asked_more(lease, candidacy)
    return JudgeReveal(
        cell=candidacy.cell.name,
        successor=candidacy.staged,
        dimensions={
            name: _compare(lease.answer[name], call.scores.get(one.name), one.name in flagged)
            for name, one in asking.questions.items()
        },
        critique=None if quiet else call.judge_text.get("critique"),
        outlier=Suspicion(kind=outlier.kind, detail=outlier.detail) if outlier and not quiet else None,
    )


def _compare(label: str, score: Any, flagged: bool) -> Comparison:
    if label == Answer.UNSURE:
        return Comparison(label=label, score=score, flagged=flagged, result="unsure")
    result: Any = "overturned" if overturns(label, flagged=flagged) else "confirmed"
    return Comparison(label=label, score=score, flagged=flagged, result=result)

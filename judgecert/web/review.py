"""The review desk. Its script sends each form in the background, and is given only the parts that changed."""

from typing import Any, Literal, NamedTuple
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from pydantic import Field

from certification.lifecycle.candidacies import live_candidacies
from certification.review import answers, critiques, disputes, queue, stakes
from certification.review.api import Labels
from certification.review.askings import asked_in
from certification.review.remaining import progress_at
from certification.rules.gate import State
from certification.rules.truth import Answer
from core.accounts.roles import Role
from core.errors import Forbidden, Refusal
from core.models import User
from core.validation import Strict, validated
from judgecert.web.base import ACTION, FORM, filled, page
from judges.cells import find_cell
from judges.models import Cell

ANSWERS = {answer: answer[0] for answer in Answer}  # With their keys.


class Fate(NamedTuple):
    """What became of something that the reviewer sent."""

    text: str
    mood: Literal["good", "warn", "bad"] = "good"
    settle: bool = False  # Whether to point them to the disputes.


class Rating(Strict):
    critique: Literal["right", "wrong"]
    judge: int = Field(ge=0, lt=10**6)


@page(Role.REVIEWER, methods=FORM)
def desk(request: HttpRequest, user: User) -> HttpResponse:
    if request.method == "POST":
        queue.ask_again(user)
        return redirect(request.get_full_path())
    return _desk(request, user)


@page(Role.REVIEWER, methods=ACTION)
def answer(request: HttpRequest, user: User, id: UUID) -> HttpResponse:
    if request.POST.get("reviewer", user.name) != user.name:
        raise Forbidden("other_user", "This was written under another login.")
    act = _hand_back if "hand_back" in request.POST else _rate if "critique" in request.POST else _save
    try:
        fate = act(request, user, id)
    except Refusal as refusal:
        if refusal.status >= 500:  # The script tries again.
            raise
        fate = Fate(f"Not saved. {refusal.detail} {_as_written(request)}".strip(), "bad")
    return _desk(request, user, fate)


def _hand_back(request: HttpRequest, user: User, id: UUID) -> Fate:
    queue.hand_back(id, user)
    if queue.find_lease(id, user).answer:
        return Fate("Not handed back: your answer to it had been saved.", "warn")
    return Fate("Handed back. It stays in the queue until someone labels it.")


def _rate(request: HttpRequest, user: User, id: UUID) -> Fate:
    given = validated(Rating, filled(request.POST, "critique", "judge"))
    critiques.rate(id, user, right=given.critique == "right", judge=given.judge)
    return Fate(f"Noted: the critique was {given.critique}.")


def _save(request: HttpRequest, user: User, id: UUID) -> Fate:
    given = validated(Labels, {"labels": _labels_in(request), **filled(request.POST, "note")})
    lease = queue.find_lease(id, user)  # As it stood before.
    is_correction, surface = lease.answer not in (None, given.labels), lease.response.surface_id
    standings = stakes.standings_on(surface) if is_correction else {}
    answers.answer(id, user, given.labels, given.note or "")

    said = ", ".join(given.labels[name] for name in lease.dimensions) + (", with your note" if given.note else "")
    if not is_correction and "correction" in request.POST:
        text = f"Your answer stands as {said}."
    else:
        text = f"Corrected to {said}." if is_correction else f"Saved: {said}."
    if is_correction and (lost := stakes.losses_since(standings, surface).in_words):
        return Fate(f"{text} {lost}", "warn")
    questions = [one.question_digest for one in asked_in(lease).values()]
    waiting = list(disputes.open_disputes().filter(response=lease.response_id, question_digest__in=questions))
    may_settle = bool(waiting) and user.holds(Role.APPROVER) and disputes.cases(waiting, user)[0].can_settle
    return Fate(f"{text} It waits for an approver." if waiting else text, settle=may_settle)


def _labels_in(request: HttpRequest) -> dict[str, Any]:
    return {key.removeprefix("label:"): value for key, value in request.POST.items() if key.startswith("label:")}


def _as_written(request: HttpRequest) -> str:
    """Give back an answer that was refused, so that it can be copied."""
    said, note = ", ".join(_labels_in(request).values()), request.POST.get("note")
    return f"You said {said}." * bool(said) + f" Your note: {note}" * bool(note)


def _desk(request: HttpRequest, user: User, fate: Fate | None = None) -> HttpResponse:
    cell = find_cell(request.GET["cell"]) if request.GET.get("cell") else None
    query = f"?{urlencode({'cell': cell.name})}" if cell else ""
    context = {"fate": fate, "answers": ANSWERS, "only": cell, "query": query, **_last_item(user)}
    # A rating or a correction is about the last item, and leaves alone the one that is being read.
    if not ("mid_item" in request.POST and request.POST.keys() & {"critique", "correction"}):
        context |= _next_item(user, cell)
    return render(request, "review/desk.html" if "X-Desk" in request.headers else "review/page.html", context)


def _last_item(user: User) -> dict[str, Any]:
    if not (lease := queue.last_answered(user)):
        return {}
    judges = answers.judges_revealed(lease)
    ratings = critiques.ratings_on(lease) if judges else []
    return {"last": answers.reveal(lease, judges), "judges": list(zip(judges, ratings, strict=True))}


def _next_item(user: User, cell: Cell | None) -> dict[str, Any]:
    if lease := queue.next_reading(user, cell):
        return {"item": queue.item_for(lease), "progress": progress_at(lease)}
    signable = live_candidacies().filter(state=State.AWAITING_CONFIRMATION).values_list("cell__name", "staged")
    idle = {
        "held": queue.held_by_others(user, cell),
        "handed_back": len(queue.just_handed_back(user)),
        "disputes": disputes.open_disputes().count(),
        "signable": signable[:5] if user.holds(Role.APPROVER) else [],
    }
    return {"idle": idle}

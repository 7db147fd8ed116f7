"""The review desk, and the disputes that come from it."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.http.response import HttpResponseBase
from django.shortcuts import redirect, render
from pydantic import Field

from certification.api import Labels, Settlement
from certification.labels.spot_checks import owed_checks
from certification.lifecycle.candidacies import live_candidacies, successor_of
from certification.lifecycle.status import status_of, successor_status
from certification.models import Lease
from certification.review import answers, disputes, queue
from certification.review.offers import IN_REVIEW
from certification.rules.gate import State
from certification.rules.truth import Answer
from core.accounts.roles import Role
from core.errors import Refusal
from core.models import User
from core.validation import validated
from judgecert.web.base import ACTION, FORM, filled, form_page, page
from judges.cells import find_cell

ANSWERS = {answer: answer[0] for answer in Answer}  # With their keys.
CASES_SHOWN = 20


@page(Role.REVIEWER)
def desk(request: HttpRequest, user: User) -> HttpResponse:
    return _desk(request, user)


@page(Role.REVIEWER, methods=ACTION)
def answer(request: HttpRequest, user: User, id: UUID) -> HttpResponse:
    if "hand_back" in request.POST:
        queue.hand_back(id, user)
        return _desk(request, user, notice="Handed back. It stays in the queue until someone labels it.")
    labels = {key.removeprefix("label:"): value for key, value in request.POST.items() if key.startswith("label:")}
    try:
        given = validated(Labels, {"labels": labels, **filled(request.POST, "note")})
        reveal = answers.answer(id, user, given.labels, given.note or "")
    except Refusal as refusal:
        return _desk(request, user, error=f"Not saved. {refusal.detail}")
    return _desk(request, user, reveal=reveal)


def _desk(request: HttpRequest, user: User, **context: Any) -> HttpResponse:
    cell = find_cell(request.GET["cell"]) if request.GET.get("cell") else None
    if lease := queue.next_reading(user, cell):
        context |= {"item": queue.item_for(lease), "progress": _progress(lease)}
    else:
        signable = live_candidacies().filter(state=State.AWAITING_CONFIRMATION).values_list("cell__name", "staged")
        context |= {
            "held": queue.held_by_others(user, cell),
            "signable": signable[:5] if user.holds(Role.APPROVER) else [],
        }
    template = "review/desk.html" if "HX-Request" in request.headers else "review/page.html"
    return render(request, template, context | {"answers": ANSWERS, "only": cell})


def _progress(lease: Lease) -> dict[str, Any]:
    """Counts alone. The odds of passing are left out, since they could sway a label."""
    candidacy = lease.candidacy
    owed = owed_checks().filter(cell=candidacy.cell_id)
    if owed.filter(response=lease.response_id).exists():
        return {"spots": owed.count()}
    status = status_of(candidacy.cell)
    # The present judge's review comes first. A row of the bridge is leased under the judge that it was drawn for.
    for_the_present = not candidacy.staged and status.state in IN_REVIEW
    if not for_the_present and successor_of(candidacy.cell):
        status = successor_status(candidacy.cell)
    bridge = status.bridge if status.soak.approved else None
    on_bridge = bridge.waiting if bridge else 0
    waiting = max(on_bridge, status.outliers.picked - status.outliers.reviewed)
    done = status.labels_counted + (max(0, bridge.disagreements - on_bridge) if bridge else 0)
    forecast = status.forecast if status.outcome == "open" else None
    low, high = (max(1, waiting, n) for n in ((forecast.low, forecast.high) if forecast else (0, 0)))
    known = forecast is not None or status.outcome != "open" or on_bridge > 0
    return {"done": done, "low": low, "high": high, "total": done + high, "known": known}


class WhichSettlement(Settlement):
    dispute: int = Field(ge=0, lt=10**18)


@page(Role.APPROVER, methods=FORM)
def settle_disputes(request: HttpRequest, user: User) -> HttpResponseBase:
    def submit() -> HttpResponseBase:
        fields = validated(WhichSettlement, filled(request.POST, "dispute", "label", "note"))
        disputes.settle(fields.dispute, approver=user, label=fields.label, note=fields.note)
        messages.success(request, f"Settled as {fields.label}.")
        return redirect("disputes")

    waiting = disputes.open_disputes()
    first = list(disputes.settleable_first(waiting, user)[:CASES_SHOWN])
    return form_page(
        request, "review/disputes.html", {"cases": disputes.cases(first, user), "total": waiting.count()}, submit
    )

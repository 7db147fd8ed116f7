"""The page on which an approver settles disputes."""

from django.contrib import messages
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect
from pydantic import Field

from certification.review import disputes
from certification.review.api import Settlement
from certification.review.sight import JUDGE_ERROR
from core.accounts.roles import Role
from core.models import User
from core.validation import validated
from judgecert.web.base import FORM, filled, form_page, page

CASES_SHOWN = 20


class WhichSettlement(Settlement):
    dispute: int = Field(ge=0, lt=10**18)


@page(Role.APPROVER, methods=FORM)
def settle_disputes(request: HttpRequest, user: User) -> HttpResponseBase:
    def submit() -> HttpResponseBase:
        fields = validated(WhichSettlement, filled(request.POST, "dispute", "label", "note"))
        losses = disputes.settle(fields.dispute, approver=user, label=fields.label, note=fields.note)
        done = "Closed as the judge's error." if fields.label == JUDGE_ERROR else f"Settled as {fields.label}."
        messages.success(request, done)
        if losses.in_words:
            messages.warning(request, losses.in_words)
        return redirect("disputes")

    waiting = disputes.open_disputes()
    first = list(disputes.settleable_first(waiting, user)[:CASES_SHOWN])
    return form_page(
        request, "review/disputes.html", {"cases": disputes.cases(first, user), "total": waiting.count()}, submit
    )

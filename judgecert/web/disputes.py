"""The page on which an approver settles disputes."""

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from certification.review import disputes, stakes
from certification.review.sight import JUDGE_ERROR, RULINGS
from core.accounts.roles import Role
from core.models import User
from judgecert.web.base import FORM, page
from judgecert.web.forms import ActForm, Answers, answer_field, id_field, note_field

CASES_SHOWN = 20


class SettlementForm(ActForm):
    dispute = id_field()
    stakes = forms.CharField(widget=forms.HiddenInput)
    note = note_field("Note")
    label = answer_field(*RULINGS, JUDGE_ERROR)


@page(Role.APPROVER, methods=FORM)
def settle_disputes(request: HttpRequest, user: User) -> HttpResponse:
    waiting = disputes.open_disputes()
    if request.method == "POST":
        return _settle(request, user)
    cases = disputes.cases(list(disputes.settleable_first(waiting, user)[:CASES_SHOWN]), user)
    at_stake = stakes.labels_at_stake([case.id for case in cases])
    rows = [(case, _form(request, case), stakes.at_stake_in_words(at_stake[case.id])) for case in cases]
    context = {"cases": rows, "total": waiting.count()}
    return render(request, "review/disputes.html", context)


def _settle(request: HttpRequest, user: User) -> HttpResponse:
    """Settle one dispute, or show it alone with the reason why not."""
    sent, waiting = SettlementForm(request), disputes.open_disputes()
    if sent.has_error("dispute"):
        return sent.too_late("The form named no dispute.", back=reverse("disputes"))
    dispute = disputes.find_dispute(sent.cleaned_data["dispute"])
    if not waiting.filter(pk=dispute.pk).exists():
        return sent.too_late(disputes.why_closed(dispute), back=reverse("disputes"))
    [case] = disputes.cases([dispute], user)
    form, at_stake = _form(request, case), stakes.labels_at_stake([case.id])[case.id]

    def act(said: Answers) -> HttpResponse:
        losses = disputes.settle(case.id, approver=user, label=said["label"], note=said["note"], seen=said["stakes"])
        messages.success(request, disputes.receipt(said["label"]))
        if losses.in_words:
            messages.warning(request, losses.in_full(at_stake))
        return redirect("disputes")

    context = {"cases": [(case, form, stakes.at_stake_in_words(at_stake))], "total": waiting.count()}
    return form.attempt(act) or form.page("review/disputes.html", context)


def _form(request: HttpRequest, case: disputes.Case) -> SettlementForm:
    return SettlementForm(
        request,
        key=f"dispute-{case.id}",
        about=Q(subject__endswith=f"/{case.surface}"),
        facts={"Labels": ", ".join(f"{one.label} by {one.reviewer}" for one in case.labels)},
        initial={"dispute": case.id, "stakes": case.stakes_digest},
    )

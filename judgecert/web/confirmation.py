"""The page on which an approver reads the evidence, then signs or declines."""

from django.contrib import messages
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from certification.evidence.dossier import Dossier
from certification.evidence.report import report_on
from certification.lifecycle.candidacies import candidacy_of, successor_of
from certification.lifecycle.certificates import provenance, tries
from certification.review.blindness import hidden_response_ids
from certification.rules.certificate import SIGNATURE_LASTS
from certification.rules.gate import State
from core.accounts.roles import Role
from core.models import User
from core.validation import validated
from grants.api import Signature
from grants.issuing import confirm
from grants.status import grant_status
from judgecert.web import panels
from judgecert.web.base import FORM, filled, form_page, page
from judgecert.web.bridges import LOST, bridge_panel, calls_that, changed_examples, missed_on_the_rows, route_of
from judgecert.web.examples import calls_in, examples_of
from judgecert.web.successors import edit_in
from judges.cells import UNGRANTABLE, cell_at, why_ungrantable
from judges.models import Response


@page(Role.APPROVER, methods=FORM)
def confirmation(request: HttpRequest, user: User, successor: bool = False, **path: str) -> HttpResponseBase:
    cell = cell_at(**path)
    candidacy = successor_of(cell) if successor else candidacy_of(cell)
    if candidacy is None or (dossier := Dossier(candidacy)).standing().state != State.AWAITING_CONFIRMATION:
        messages.info(request, "There is nothing to sign now.")
        return redirect(cell)
    notes = {key.removeprefix("outlier:"): value for key, value in request.POST.items() if key.startswith("outlier:")}

    def submit() -> HttpResponseBase:
        fields = {"approved": request.POST.get("answer") == "sign", "outliers": notes}
        signature = validated(Signature, {**fields, **filled(request.POST, "evidence_digest", "note")})
        if not confirm(cell, approver=user, successor=successor, **signature.model_dump()):
            messages.info(request, f"Declined. The {'successor' if successor else 'judge'} is not certified.")
        elif successor:
            messages.success(request, "Signed. The successor is certified, and waits for an operator to cut over.")
        elif grant_status(cell.name).granted:
            messages.success(request, "Signed. The grant is active.")
        else:
            messages.success(request, "Signed. The judge is certified, without a grant.")
        return redirect(cell)

    hidden = hidden_response_ids(user, cell.surface_id)
    missed = dict.fromkeys(call for name in dossier.names for call in calls_in(dossier, name, "missed"))
    shown = examples_of([outlier.call_id for outlier in dossier.overturned], hidden).shown
    by_call = {example.call.pk: example for example in shown}
    responses = Response.objects.in_bulk([call.response_id for pair in dossier.pairs for call in pair])
    probed = [dimension for dimension in dossier.dimensions if dimension.requires_confirmation]
    context = {
        "cell": cell,
        "dossier": dossier,
        "policy": dossier.terms.policy,
        "tries": tries(cell),
        "labels": provenance(dossier),
        "warnings": report_on(dossier).warnings,
        "edit": edit_in(dossier) if successor else None,
        "route": route_of(dossier),
        "bridge": bridge_panel(dossier),
        "losses": changed_examples(calls_that(dossier, LOST), hidden),
        "earlier_misses": examples_of(missed_on_the_rows(dossier), hidden),
        "signature_days": SIGNATURE_LASTS.days,
        "misses": examples_of(missed, hidden),
        "overturned": [
            (one, by_call.get(one.call_id), notes.get(one.response.digest, "")) for one in dossier.overturned
        ],
        "pairs": [
            (all(map(pair.succeeds, probed)), [(call, responses[call.response_id]) for call in pair])
            for pair in dossier.pairs
        ],
        "mismatches": panels.mismatches(cell),
        "ungrantable": UNGRANTABLE.get(why_ungrantable(candidacy) or ""),
    }
    return form_page(request, "cell/confirmation.html", context, submit)

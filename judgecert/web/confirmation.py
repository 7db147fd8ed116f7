"""The page on which an approver reads the evidence, then signs or declines."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from certification.evidence.dossier import Dossier
from certification.evidence.report import report_on
from certification.lifecycle.candidacies import candidacy_of, successor_of
from certification.lifecycle.certificates import provenance, tries
from certification.lifecycle.separation import two_person_bar
from certification.review.blindness import hidden_response_ids
from certification.rules.certificate import SIGNATURE_LASTS
from certification.rules.gate import State
from core.accounts.roles import Role
from core.models import User
from grants.issuing import confirm
from grants.receipts import signature_receipt
from judgecert.web import panels
from judgecert.web.base import FORM, page
from judgecert.web.bridges import LOST, bridge_panel, calls_that, changed_examples, missed_on_the_rows, route_of
from judgecert.web.changes import about_cells
from judgecert.web.examples import calls_in, examples_of
from judgecert.web.forms import ActForm, Answers, answer_field, note_field
from judgecert.web.successors import edit_in
from judges.cells import UNGRANTABLE, cell_at, why_ungrantable
from judges.models import Response

OUTLIER = "outlier:"


class SignatureForm(ActForm):
    evidence_digest = forms.CharField(widget=forms.HiddenInput)
    note = note_field("Your note, for the certificate", required=True)
    answer = answer_field("sign", "decline")

    def ask_about(self, outliers: Iterable[str]) -> None:
        """Add a field for each of these digests, and for each that the page had when it was drawn."""
        sent = [name for name in self.data if name.startswith(OUTLIER)]
        for name in [*(OUTLIER + digest for digest in outliers), *sent]:
            self.fields[name] = field = note_field("Why is this one acceptable?")
            field.widget.attrs["required"] = True  # Declining needs none.


@page(Role.APPROVER, methods=FORM)
def confirmation(request: HttpRequest, user: User, successor: bool = False, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    candidacy, about = successor_of(cell) if successor else candidacy_of(cell), about_cells([cell.name])
    if candidacy is None or (dossier := Dossier(candidacy)).standing().state != State.AWAITING_CONFIRMATION:
        form = SignatureForm(request, about=about)
        form.ask_about([])
        return form.too_late("There is nothing to sign now.", back=cell.get_absolute_url())
    facts = {
        "Counted responses": len(dossier.weighed),
        "Counted labels in dispute": dossier.review.disputes,
        "Overturned outliers": len(dossier.overturned),
        "Probe pairs": len(dossier.pairs),
    }
    form = SignatureForm(request, about=about, facts=facts, initial={"evidence_digest": dossier.evidence_digest})
    form.ask_about(outlier.response.digest for outlier in dossier.overturned)

    def act(said: Answers) -> HttpResponse:
        certificate = confirm(
            cell,
            approver=user,
            approved=said["answer"] == "sign",
            evidence_digest=said["evidence_digest"],
            note=said["note"],
            outliers={name.removeprefix(OUTLIER): note for name, note in said.items() if name.startswith(OUTLIER)},
            successor=successor,
        )
        messages.success(request, signature_receipt(cell, signed=certificate is not None, successor=successor))
        return redirect(cell)

    return form.attempt(act) or form.page("cell/confirmation.html", _context(dossier, form, user))


def _context(dossier: Dossier, form: SignatureForm, user: User) -> dict[str, Any]:
    candidacy, cell = dossier.candidacy, dossier.candidacy.cell
    notes = [form[OUTLIER + outlier.response.digest] for outlier in dossier.overturned]
    hidden = hidden_response_ids(user, cell.surface_id)
    missed = dict.fromkeys(call for name in dossier.names for call in calls_in(dossier, name, "missed"))
    shown = examples_of([outlier.call_id for outlier in dossier.overturned], hidden).shown
    by_call = {example.call.pk: example for example in shown}
    responses = Response.objects.in_bulk([call.response_id for pair in dossier.pairs for call in pair])
    probed = [dimension for dimension in dossier.dimensions if dimension.requires_confirmation]
    return {
        "cell": cell,
        "dossier": dossier,
        "policy": dossier.terms.policy,
        "tries": tries(cell),
        "labels": provenance(dossier),
        "warnings": report_on(dossier).warnings,
        "edit": edit_in(dossier) if candidacy.staged else None,
        "route": route_of(dossier),
        "bridge": bridge_panel(dossier),
        "losses": changed_examples(calls_that(dossier, LOST), hidden),
        "earlier_misses": examples_of(missed_on_the_rows(dossier), hidden),
        "signature_days": SIGNATURE_LASTS.days,
        "misses": examples_of(missed, hidden),
        "overturned": [
            (one, by_call.get(one.call_id), note) for one, note in zip(dossier.overturned, notes, strict=True)
        ],
        "left_over": [one for one in form.typed if one.name.startswith(OUTLIER) and one not in notes],
        "barred": two_person_bar(candidacy, user),
        "pairs": [
            (all(map(pair.succeeds, probed)), [(call, responses[call.response_id]) for call in pair])
            for pair in dossier.pairs
        ],
        "mismatches": panels.mismatches(cell),
        "ungrantable": UNGRANTABLE.get(why_ungrantable(candidacy) or ""),
    }

"""The page on which an approver answers for the soak."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from certification.evidence.breadth import concerns, slicings
from certification.evidence.calls import counting_calls
from certification.evidence.dossier import Dossier
from certification.evidence.inheritance import could_inherit, last_framed, rescored
from certification.evidence.report import CellStatus
from certification.evidence.wanted import SAMPLED
from certification.labels.checks import reviewers_at_hand
from certification.lifecycle.approvals import answer_soak, doubled_n
from certification.lifecycle.candidacies import candidacy_of, successor_of
from certification.lifecycle.separation import two_person_bar
from certification.lifecycle.status import candidacy_status
from certification.models import Candidacy
from certification.rules.gate import State
from core.accounts.roles import Role
from core.models import User
from grants.receipts import soak_receipt
from grants.workload.upkeep import upkeep_if_granted
from judgecert.web.base import FORM, page
from judgecert.web.bridges import route_of
from judgecert.web.changes import about_cells
from judgecert.web.forms import ActForm, Answers, answer_field, id_field, note_field
from judgecert.web.successors import edit_in
from judgecert.web.timeline import last_refusal
from judges.cells import cell_at
from judges.models import Response, Use
from telemetry.losses import losses_of

EXAMPLES, RECENT = 5, 10_000


class SoakForm(ActForm):
    seen_candidacy = id_field()
    seen_through = id_field(required=False)
    attested = forms.BooleanField(
        label="I attest that producers report every judged response, or sample them without regard to the verdict.",
        required=False,
        widget=forms.CheckboxInput({"required": True}),  # Asking for more calls needs none.
    )
    check_failures = forms.BooleanField(label="Have a second person check every failure, blind.", required=False)
    note = note_field("Note, for the history")
    required_n = forms.IntegerField(label="Or require this many calls", required=False, min_value=1, max_value=10**9)
    answer = answer_field("approve", "refuse")

    def clean(self) -> None:
        if self.cleaned_data.get("answer") == "approve" and not self.cleaned_data["attested"]:
            raise forms.ValidationError(
                "Approval needs your attestation that reporting does not depend on the verdict."
            )


@page(Role.APPROVER, methods=FORM)
def soak_approval(request: HttpRequest, user: User, successor: bool = False, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    candidacy, about = successor_of(cell) if successor else candidacy_of(cell), about_cells([cell.name])
    if candidacy is None or (status := candidacy_status(candidacy)).state != State.AWAITING_SOAK_APPROVAL:
        return SoakForm(request, about=about).too_late("There is no soak to approve now.", back=cell.get_absolute_url())
    initial = {
        "seen_candidacy": candidacy.pk,
        "seen_through": status.soak.last_call,
        "check_failures": len(reviewers_at_hand()) > 1,
        "required_n": doubled_n(status.soak.required_n, status.soak.effective_n),
    }
    form = SoakForm(request, about=about, facts={"Calls": status.soak.n}, initial=initial)

    def act(said: Answers) -> HttpResponse:
        approved = said["answer"] == "approve"
        passed_on = {name: said[name] for name in ("note", "check_failures", "seen_candidacy", "seen_through")}
        required_n = None if approved else said["required_n"]
        answer_soak(cell, approver=user, approved=approved, required_n=required_n, successor=successor, **passed_on)
        messages.success(request, soak_receipt(cell, successor=successor))
        return redirect(cell)

    return form.attempt(act) or form.page("cell/soak_approval.html", _context(candidacy, status, user))


def _context(candidacy: Candidacy, status: CellStatus, approver: User) -> dict[str, Any]:
    dossier = Dossier(candidacy)
    cell, tally = candidacy.cell, dossier.tally
    return {
        "cell": cell,
        "candidacy": candidacy,
        "status": status,
        "slicings": slicings(tally),
        "concerns": [*concerns(tally), *status.warnings],
        "telemetry": losses_of(cell, tally),
        "responses": random_responses(dossier),
        "refusal": last_refusal(candidacy),
        "edit": edit_in(dossier) if candidacy.staged else None,
        "route": route_of(dossier),
        "replayed": tally.replayed,
        "carry_over": carry_over(candidacy),
        "barred": two_person_bar(candidacy, approver),
        "upkeep": upkeep_if_granted(candidacy),
    }


def carry_over(candidacy: Candidacy) -> tuple[int, int] | None:
    """How many responses of an inheritable frame this identity has scored, and how many there are."""
    previous = None if candidacy.frozen_at else last_framed(candidacy.cell)
    if previous is None or not could_inherit(candidacy.identity, previous):
        return None
    rows, size = rescored(candidacy, previous)
    return len(rows), size


def random_responses(dossier: Dossier) -> list[Response]:
    """Shown without verdicts, and from the far end of the random order, which review reaches last."""
    if dossier.tally.replayed:
        sample = Q(pk__in=dossier.candidacy.wanted.filter(purpose__in=SAMPLED).values("response_id"))
    else:
        sample = Q(
            pk__in=counting_calls(dossier.candidacy, Use.EVIDENCE).order_by("-id").values("response_id")[:RECENT]
        )
    return list(Response.objects.filter(sample).order_by("-draw")[:EXAMPLES])

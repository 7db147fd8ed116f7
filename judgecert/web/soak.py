"""The page on which an approver answers for the soak."""

from django.contrib import messages
from django.db.models import Q
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.shortcuts import redirect

from certification.api import SoakAnswer
from certification.evidence.breadth import concerns, slicings
from certification.evidence.calls import counting_calls
from certification.evidence.dossier import Dossier
from certification.evidence.inheritance import could_inherit, last_framed, rescored
from certification.evidence.wanted import SAMPLED
from certification.labels.checks import reviewers_at_hand
from certification.lifecycle.approvals import answer_soak, doubled_n
from certification.lifecycle.candidacies import candidacy_of, successor_of
from certification.lifecycle.status import candidacy_status
from certification.models import Candidacy
from certification.rules.gate import State
from core.accounts.roles import Role
from core.errors import Refusal
from core.models import User
from core.validation import validated
from grants.workload.upkeep import upkeep_if_granted
from judgecert.web.base import FORM, filled, form_page, page
from judgecert.web.bridges import route_of
from judgecert.web.successors import edit_in
from judges.cells import cell_at
from judges.models import Response, Use
from telemetry.losses import losses_of

EXAMPLES, RECENT = 5, 10_000


class SoakForm(SoakAnswer):
    seen_candidacy: int


@page(Role.APPROVER, methods=FORM)
def soak_approval(request: HttpRequest, user: User, successor: bool = False, **path: str) -> HttpResponseBase:
    cell = cell_at(**path)
    candidacy = successor_of(cell) if successor else candidacy_of(cell)
    if candidacy is None or (status := candidacy_status(candidacy)).state != State.AWAITING_SOAK_APPROVAL:
        messages.info(request, "There is no soak to approve now.")
        return redirect(cell)

    def submit() -> HttpResponseBase:
        approved = request.POST.get("answer") == "approve"
        if approved and "attested" not in request.POST:
            raise Refusal(
                "not_attested", "Approval needs your attestation that reporting does not depend on the verdict."
            )
        fields = filled(request.POST, "note", "seen_candidacy", "seen_through", *([] if approved else ["required_n"]))
        ticked = {"approved": approved, "check_failures": "check_failures" in request.POST}
        form = validated(SoakForm, {**fields, **ticked})
        answer_soak(cell, approver=user, successor=successor, **form.model_dump())
        messages.success(request, "The soak is approved, and review can begin." if approved else "The soak goes on.")
        return redirect(cell)

    dossier = Dossier(candidacy)
    tally = dossier.tally
    context = {
        "cell": cell,
        "candidacy": candidacy,
        "status": status,
        "slicings": slicings(tally),
        "concerns": [*concerns(tally), *status.warnings],
        "telemetry": losses_of(cell, tally),
        "responses": _random_responses(dossier),
        "edit": edit_in(dossier) if successor else None,
        "route": route_of(dossier),
        "replayed": tally.replayed,
        "carry_over": carry_over(candidacy),
        "seen_through": tally.last_call_id,
        "check_failures": "check_failures" in request.POST if request.POST else len(reviewers_at_hand()) > 1,
        "larger_n": doubled_n(status.soak.required_n, status.soak.effective_n),
        "upkeep": upkeep_if_granted(candidacy),
    }
    return form_page(request, "cell/soak_approval.html", context, submit)


def carry_over(candidacy: Candidacy) -> tuple[int, int] | None:
    """How many responses of an inheritable frame this identity has scored, and how many there are."""
    previous = None if candidacy.frozen_at else last_framed(candidacy.cell)
    if previous is None or not could_inherit(candidacy.identity, previous):
        return None
    rows, size = rescored(candidacy, previous)
    return len(rows), size


def _random_responses(dossier: Dossier) -> list[Response]:
    """Shown without verdicts, and from the far end of the random order, which review reaches last."""
    if dossier.tally.replayed:
        sample = Q(pk__in=dossier.candidacy.wanted.filter(purpose__in=SAMPLED).values("response_id"))
    else:
        sample = Q(
            pk__in=counting_calls(dossier.candidacy, Use.EVIDENCE).order_by("-id").values("response_id")[:RECENT]
        )
    return list(Response.objects.filter(sample).order_by("-draw")[:EXAMPLES])

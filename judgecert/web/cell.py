"""One cell: where it stands, its evidence, and the way to stop it."""

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from certification.evidence.dossier import Dossier
from certification.labels.holds import held_imports
from certification.lifecycle.candidacies import candidacy_of
from certification.lifecycle.status import status_of
from certification.models import Certificate
from certification.review.api import Attested
from certification.review.attesting import attest, summarise
from certification.review.blindness import hidden_response_ids
from core.accounts.roles import READERS, STOPPERS, Role
from core.models import User
from core.validation import validated
from grants import revocation
from grants.api import Reason
from grants.models import latest_grant
from grants.monitoring.moving import move_grant
from grants.outcomes.reports import headline_of
from grants.status import grant_status
from judgecert.web import panels
from judgecert.web.base import ACTION, filled, page
from judgecert.web.bridges import bridge_panel
from judgecert.web.examples import examples_of
from judgecert.web.soak import carry_over
from judgecert.web.successors import successor_panel
from judges.cells import UNGRANTABLE, cell_at, why_ungrantable
from telemetry.losses import losses_of


@page(*READERS)
def cell_page(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    status, dossier = status_of(cell), Dossier(candidacy_of(cell))
    last = latest_grant(cell)
    context = {
        "cell": cell,
        "status": status,
        "policy": dossier.terms.policy,
        "min_groups": dossier.method.min_groups,
        "grant": grant_status(cell.name),
        "last_grant": last,
        "ungrantable": UNGRANTABLE.get(why_ungrantable(cell) or ""),
        "candidacy": dossier.candidacy,
        "steps": panels.steps(status.state),
        "successor": successor_panel(cell),
        "bridge": bridge_panel(dossier),
        "replayed": dossier.tally.replayed,
        "carry_over": carry_over(dossier.candidacy),
        "dimensions": list(panels.dimensions(dossier, status)),
        "held_imports": [summarise(one) for one in held_imports(cell.surface_id, dossier.dimensions)],
        "two_person": settings.TWO_PERSON,
        "mismatches": panels.mismatches(cell),
        "telemetry": losses_of(cell, dossier.tally),
        "timeline": panels.timeline(cell),
        "certificates": Certificate.objects.filter(candidacy__cell=cell).order_by("-id").only("issued_at"),
        "outcomes": headline_of(cell),
        "monitoring": panels.monitoring(dossier),
    }
    if last and last.examples:
        context["causes"] = examples_of(last.examples, hidden_response_ids(user, cell.surface_id))
    return render(request, "cell/cell.html", context)


@page(Role.APPROVER, Role.OPERATOR, methods=ACTION)
def attest_labels(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell, ticked = cell_at(**path), request.POST.getlist("import")
    if ticked:
        form = validated(Attested, {"imports": ticked, **filled(request.POST, "note")})
        attest(cell, form.imports, actor=user.name, note=form.note)
        messages.success(request, "Attested. The labels now count.")
    else:
        messages.warning(request, "Nothing was attested, since no import was ticked.")
    return redirect(cell)


class MoveForm(Reason):
    method: int


@page(Role.APPROVER, methods=ACTION)
def move_monitoring(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell, form = cell_at(**path), validated(MoveForm, filled(request.POST, "method", "note"))
    moved = move_grant(cell, method=form.method, approver=user, note=form.note)
    messages.success(request, f"The grant is {'now' if moved else 'already'} monitored by method {form.method}.")
    return redirect(cell)


@page(*STOPPERS, methods=ACTION)
def stop(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell, note = cell_at(**path), validated(Reason, filled(request.POST, "note")).note
    if "restart" in request.POST:
        revocation.restart(cell, actor=user.name, note=note)
    else:
        revocation.revoke(cell, actor=user.name, note=note)
    messages.success(request, "Reflection is off for this cell.")
    return redirect(cell)

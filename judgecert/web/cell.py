"""One cell: where it stands, and its evidence."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from certification.evidence.dossier import Dossier
from certification.labels.holds import held_imports
from certification.lifecycle.candidacies import candidacy_of
from certification.lifecycle.status import status_of
from certification.models import Certificate
from certification.review.attesting import summarise
from certification.review.blindness import hidden_response_ids
from core.accounts.roles import READERS
from core.models import User
from grants.models import latest_grant
from grants.outcomes.reports import headline_of
from grants.status import grant_status
from judgecert.web import panels
from judgecert.web.base import page
from judgecert.web.bridges import bridge_panel
from judgecert.web.examples import examples_of
from judgecert.web.soak import carry_over
from judgecert.web.successors import successor_panel
from judgecert.web.timeline import last_refusal, timeline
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
        "refusal": last_refusal(dossier.candidacy),
        "steps": panels.steps(status.state),
        "successor": successor_panel(cell),
        "bridge": bridge_panel(dossier),
        "replayed": dossier.tally.replayed,
        "carry_over": carry_over(dossier.candidacy),
        "dimensions": list(panels.dimensions(dossier, status)),
        "held_imports": [summarise(one) for one in held_imports(cell.surface_id, dossier.dimensions)],
        "mismatches": panels.mismatches(cell),
        "telemetry": losses_of(cell, dossier.tally),
        "timeline": timeline(cell),
        "certificates": Certificate.objects.filter(candidacy__cell=cell).order_by("-id").only("issued_at"),
        "outcomes": headline_of(cell),
        "monitoring": panels.monitoring(dossier),
    }
    if last and last.examples:
        context["causes"] = examples_of(last.examples, hidden_response_ids(user, cell.surface_id))
    return render(request, "cell/cell.html", context)

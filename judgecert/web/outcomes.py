"""Whether reflection pays, for a cell or a surface, and the responses that it left unresolved."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from core.accounts.roles import READERS
from core.models import User
from grants.outcomes.reports import Outcomes, outcomes_of_cell, outcomes_of_surface
from grants.outcomes.unresolved import described, is_blind, unresolved_for
from judgecert.web.base import page
from judgecert.web.weekly_charts import gain_chart, rates_chart
from judges.cells import cell_at, find_surface

PER_PAGE = 20


@page(*READERS)
def cell_outcomes(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path)
    return render(request, "outcomes/page.html", {"cell": cell, **_shown(outcomes_of_cell(cell))})


@page(*READERS)
def surface_outcomes(request: HttpRequest, user: User, surface: str) -> HttpResponse:
    outcomes = outcomes_of_surface(find_surface(surface))
    facets = [one.cell.split("/")[2] for one in outcomes.cells if one.in_total]
    return render(request, "outcomes/page.html", {"surface": surface, "facets": facets, **_shown(outcomes)})


def _shown(outcomes: Outcomes) -> dict[str, object]:
    weeks = [week for week in outcomes.weeks if week.added_calls.total] or outcomes.weeks
    return {
        "outcomes": outcomes,
        "figures": outcomes.leading,
        "since": weeks[0].week if weeks else None,
        "rates": rates_chart(outcomes.weeks),
        "gains": gain_chart(outcomes.weeks),
    }


@page(*READERS)
def unresolved(request: HttpRequest, user: User, **path: str) -> HttpResponse:
    cell = cell_at(**path) if "judge" in path else None
    surface = cell.surface if cell else find_surface(path["surface"])
    rows = unresolved_for(user, surface, cell).order_by("-first_call")
    some = Paginator(rows, PER_PAGE).get_page(request.GET.get("page"))
    context = {"cell": cell, "surface": surface.name, "page": some, "blind": is_blind(user)}
    return render(request, "outcomes/unresolved.html", context | {"responses": described(some, surface)})

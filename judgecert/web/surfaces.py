"""Compare: a surface's judges side by side, a few questions to a page."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from certification.analysis.comparison import contests, entrants, questions
from certification.review.blindness import hidden_response_ids
from core.accounts.roles import READERS
from core.models import User
from judgecert.web.base import page
from judges.cells import find_surface

QUESTIONS_A_PAGE = 10


@page(*READERS)
def side_by_side(request: HttpRequest, user: User, surface: str) -> HttpResponse:
    place, without = find_surface(surface), request.GET.getlist("without")
    runs, hidden = entrants(place), hidden_response_ids(user, place.pk)
    judges = {run: run.cell.name.partition("/")[0] for run in runs}
    asked = questions([run for run in runs if judges[run] not in without])
    some = Paginator(asked, QUESTIONS_A_PAGE).get_page(request.GET.get("page"))
    context = {
        "surface": surface,
        "judges": {judge: judge in without for judge in judges.values()},
        "without": sorted(set(without).intersection(judges.values())),
        "contests": contests(place, list(some), hidden),
        "hidden": len(hidden),
        "page": some,
    }
    return render(request, "surface.html", context)

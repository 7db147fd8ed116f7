"""The first page: what waits for you, then a tile for each cell, by surface."""

from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone

from core.accounts.roles import EVERYONE, READERS, Role
from core.models import User
from judgecert.web.base import page
from judgecert.web.panels import Panel
from judgecert.web.tasks import Run, Site, read_site, tasks_for
from judgecert.web.tiles import tiles_of
from judgecert.web.uploading.start import FileForm

FIRST_TASKS, TASKS_A_PAGE, TILES_A_PAGE = 8, 50, 60


@page(*EVERYONE)
def overview(request: HttpRequest, user: User) -> HttpResponse:
    site = read_site()
    tasks = tasks_for(user, site)
    context: Panel = {"tasks": tasks[:FIRST_TASKS], "all_tasks": len(tasks), "empty": not site.runs}
    if not site.runs and user.holds(Role.OPERATOR):
        context["file_form"] = FileForm()
    if site.runs and user.holds(*READERS):
        context |= _cells(request, site)
    return render(request, "overview.html", context)


@page(*EVERYONE)
def all_tasks(request: HttpRequest, user: User) -> HttpResponse:
    found = [task for task in tasks_for(user, read_site()) if _is_sought(task.cell, request)]
    some = Paginator(found, TASKS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "tasks.html", {"tasks": some, "page": some})


def _cells(request: HttpRequest, site: Site) -> Panel:
    now, state, awaits = timezone.now(), request.GET.get("state", ""), request.GET.get("awaits", "")
    grant = {name: latest.status_at(now)[0] for name, latest in site.grants.items()}
    runs = [run for run in site.runs if not run.staged]
    found = [
        run
        for run in runs
        if _is_sought(run.cell, request) and state in ("", run.state, grant[run.cell]) and awaits in ("", run.awaits)
    ]
    some = Paginator(sorted(found, key=_by_surface), TILES_A_PAGE).get_page(request.GET.get("page"))
    states = Counter(run.state for run in runs) + Counter(status for status in grant.values() if status != "none")
    return {
        "page": some,
        "tiles": tiles_of(list(some), site),
        "states": _choices(states, state),
        "roles": _choices(Counter(run.awaits for run in runs if run.awaits), awaits),
    }


def _is_sought(cell: str, request: HttpRequest) -> bool:
    return all(word in cell for word in request.GET.get("q", "").lower().split())


def _by_surface(run: Run) -> tuple[str, ...]:
    """Sort so that the judges of one facet stand side by side."""
    judge, rubric, facet, surface = run.cell.split("/")
    return surface, rubric, facet, judge


def _choices(cells: Counter[str], chosen: str) -> list[tuple[str, int]]:
    """List a filter's choices with their counts. A bookmarked one stays, even once no cell has it."""
    return [(choice, cells[choice]) for choice in sorted({*cells, chosen} - {""})]

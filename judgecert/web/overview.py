"""The first page: what waits for you, then judges by facets for each surface."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone

from certification.labels.spot_checks import owed_checks
from certification.lifecycle.candidacies import live_candidacies
from certification.review.backlog import load_owed
from certification.review.disputes import open_disputes
from certification.rules.gate import State
from core.accounts.roles import EVERYONE, READERS, Role
from core.models import User
from core.prose import count
from grants.monitoring.neglect import Debt
from grants.status import LatestGrant, latest_grants
from judgecert.web.base import page
from judgecert.web.filters import cell_url
from judges.models import Cell

TASKS_SHOWN = 8


class Tile(NamedTuple):
    cell: str
    state: str
    next_step: str
    awaits: str
    grant: str
    successor: "Tile | None" = None

    @property
    def look(self) -> str:
        return self.grant if self.grant in ("active", "suspended") else self.state


class Task(NamedTuple):
    cell: str
    text: str
    action: str
    url: str
    urgent: bool = False


@dataclass
class Grid:
    facets: set[str] = field(default_factory=set)
    judges: dict[str, dict[str, Tile]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def columns(self) -> list[str]:
        return sorted(self.facets)

    @property
    def rows(self) -> list[tuple[str, list[Tile | None]]]:
        columns = self.columns
        return [(judge, [tiles.get(facet) for facet in columns]) for judge, tiles in self.judges.items()]


@page(*EVERYONE)
def overview(request: HttpRequest, user: User) -> HttpResponse:
    live = live_candidacies().order_by("cell__name").values_list("staged", "cell__name", "state", "next_step", "awaits")
    rows, grants, now = list(live), latest_grants(), timezone.now()
    successors = {name: Tile(name, state, step, awaits, "none") for staged, name, state, step, awaits in rows if staged}
    tiles = [
        Tile(name, state, step, awaits, grants[name].status_at(now)[0], successors.get(name))
        for staged, name, state, step, awaits in rows
        if not staged
    ]
    tasks = sorted(_tasks(user, tiles, grants), key=lambda task: not task.urgent)
    context = {"tasks": tasks[:TASKS_SHOWN], "more_tasks": max(0, len(tasks) - TASKS_SHOWN), "empty": not tiles}
    if user.holds(*READERS):
        terms, wanted = request.GET.get("q", "").lower().split(), request.GET.get("state", "")
        found = [t for t in tiles if all(term in t.cell for term in terms) and wanted in ("", t.state, t.grant)]
        states = Counter(tile.state for tile in tiles) + Counter(tile.grant for tile in tiles if tile.grant != "none")
        context |= {"grids": _grids(found), "states": sorted(states.items())}
    return render(request, "overview.html", context)


def _grids(tiles: list[Tile]) -> list[tuple[str, Grid]]:
    grids: dict[str, Grid] = defaultdict(Grid)
    for tile in tiles:
        judge, rubric, facet, surface = tile.cell.split("/")
        grids[surface].facets.add(f"{rubric} / {facet}")
        grids[surface].judges[judge][f"{rubric} / {facet}"] = tile
    return sorted(grids.items())


def _tasks(user: User, tiles: list[Tile], grants: dict[str, LatestGrant]) -> Iterator[Task]:
    if user.holds(Role.APPROVER) and (disputes := open_disputes().count()):
        yield Task("", f"{count(disputes, 'dispute')} to settle.", "Settle", reverse("disputes"))
    in_use = [grants[tile.cell] for tile in tiles if tile.state != State.RETIRED]
    yield from _spot_checks(user, in_use)
    if user.holds(Role.OPERATOR):
        yield from _producers_in_trouble(in_use)
    for tile in tiles:
        if user.holds(Role.APPROVER) and tile.state == State.AWAITING_CONFIRMATION:
            yield Task(tile.cell, "The statistics pass.", "Read and sign", cell_url(tile.cell, "confirmation"))
        elif user.holds(Role.APPROVER) and tile.state == State.AWAITING_SOAK_APPROVAL:
            yield Task(tile.cell, "The soak is complete.", "Check the sample", cell_url(tile.cell, "soak-approval"))
        elif user.holds(Role.REVIEWER) and tile.awaits == Role.REVIEWER:
            yield Task(tile.cell, "Responses need labels.", "Review", _desk(tile.cell))
        elif user.holds(Role.OPERATOR) and tile.awaits == Role.OPERATOR:
            yield Task(tile.cell, f"It is {tile.state}.", "See why", cell_url(tile.cell))
        if tile.successor:
            yield from _for_a_successor(user, tile.successor)


def _for_a_successor(user: User, tile: Tile) -> Iterator[Task]:
    cell, panel = tile.cell, f"{cell_url(tile.cell)}#successor"
    if user.holds(Role.APPROVER) and tile.state == State.AWAITING_CONFIRMATION:
        yield Task(cell, "Its successor passes.", "Read and sign", cell_url(cell, "successor-confirmation"))
    elif user.holds(Role.APPROVER) and tile.state == State.AWAITING_SOAK_APPROVAL:
        yield Task(cell, "Its successor is scored.", "Check the sample", cell_url(cell, "successor-soak-approval"))
    elif user.holds(Role.REVIEWER) and tile.awaits == Role.REVIEWER:
        yield Task(cell, "Its successor needs labels.", "Review", _desk(cell))
    elif user.holds(Role.OPERATOR) and tile.state == State.CERTIFIED:
        yield Task(cell, "Its successor is certified, and waits to be applied.", "Cut over", panel)
    elif user.holds(Role.OPERATOR) and tile.awaits == Role.OPERATOR:
        if tile.state in (State.SOAKING, State.REVIEWING):
            yield Task(cell, "Its successor has responses to score.", "See how", panel)
        else:
            yield Task(cell, f"Its successor is {tile.state}.", "See why", panel)


def _spot_checks(user: User, grants: list[LatestGrant]) -> Iterator[Task]:
    """Ask a reviewer only for the checks that the queue would give them. The rest are for those who run the cell."""
    names, owed, now = dict(Cell.objects.values_list("id", "name")), defaultdict(list), timezone.now()
    for check in load_owed(owed_checks()):
        owed[names[check.cell_id]].append(check)
    for _, cell, grant in sorted((one.debt.deadline, one.cell, one) for one in grants if one.debt.since):
        theirs = [check for check in owed[cell] if user.holds(Role.REVIEWER) and check.is_for(user.pk)]
        their_debt = Debt(theirs[0].due_from if theirs else None, None)
        urgent = grant.is_live and their_debt.is_urgent(now)
        if theirs:
            yield Task(cell, _owing(len(theirs), their_debt if urgent else None), "Review", _desk(cell), urgent)
        if not urgent and grant.is_live and grant.debt.is_urgent(now) and user.holds(*READERS):
            yield Task(cell, _owing(len(owed[cell]), grant.debt), "Open", cell_url(cell), urgent=True)


def _owing(checks: int, urgent: Debt | None) -> str:
    text = f"{count(checks, 'spot check')} waiting." if checks else "No job has drawn its spot checks."
    if urgent:
        when = "until they are done" if urgent.is_overdue(timezone.now()) else f"on {urgent.deadline:%d %b}"
        text += f" The grant is suspended {when}."
    return text


def _producers_in_trouble(grants: list[LatestGrant]) -> Iterator[Task]:
    now = timezone.now()
    for grant in grants:
        if grant.failing:
            text = "The judge is failing to give scores." + (" The grant is suspended meanwhile." * grant.is_live)
            yield Task(grant.cell, text, "See why", cell_url(grant.cell), urgent=grant.is_live)
        if grant.unsampled:
            text = "Producers report no random share." + (" The grant is suspended meanwhile." * grant.is_live)
            yield Task(grant.cell, text, "See why", cell_url(grant.cell), urgent=grant.is_live)
        if since := grant.silent_since(now):
            text = f"The grant is not being monitored: no call has been reported since {since:%d %b}."
            yield Task(grant.cell, text, "See why", cell_url(grant.cell))


def _desk(cell: str) -> str:
    return f"{reverse('review')}?{urlencode({'cell': cell})}"

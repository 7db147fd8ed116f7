"""A cell at a glance: its rates or its progress, and what it waits for. Only stored figures are read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.utils import timezone

from certification.evidence.report import Report
from certification.lifecycle.status import stored_report
from certification.models import Candidacy
from certification.rules.gate import State
from certification.stats.bounds import Rate
from grants.monitoring.neglect import Suspension
from judgecert.web.tasks import Run, Site

SUSPENDED_UNTIL: dict[str, str] = {
    Suspension.OVERDUE: "Reviewers must label its overdue spot checks.",
    Suspension.FAILING: "The judge must give scores again.",
    Suspension.UNSAMPLED: "A producer must report a draft that it chose at random.",
}


class Progress(NamedTuple):
    have: int
    need: int
    unit: str


@dataclass
class Tile:
    run: Run
    grant: str
    waits_for: str
    successor: Run | None
    progress: Progress | None = None
    # The weakest dimension's, since each must pass.
    catch: Rate | None = None
    false_rejection: Rate | None = None
    dimensions: int = 0

    def __post_init__(self) -> None:
        self.judge, self.rubric, self.facet, self.surface = self.run.cell.split("/")

    @property
    def look(self) -> str:
        return self.grant if self.grant in ("active", "suspended") else self.run.state


def tiles_of(runs: Sequence[Run], site: Site) -> list[Tile]:
    now, successors = timezone.now(), {run.cell: run for run in site.runs if run.staged}
    rows = Candidacy.objects.select_related("cell").defer("decided_prefix", "tally", "approved_tally", "insights")
    candidacies, tiles = rows.in_bulk([run.id for run in runs]), []
    for run in runs:
        candidacy, (grant, reason) = candidacies[run.id], site.grants[run.cell].status_at(now)
        waits_for = SUSPENDED_UNTIL.get(reason) or (candidacy.next_step if run.awaits else "")
        tiles.append(tile := Tile(run, grant, waits_for, successors.get(run.cell)))
        if report := stored_report(candidacy):
            _add_figures(tile, report, candidacy)
    return tiles


def _add_figures(tile: Tile, report: Report, candidacy: Candidacy) -> None:
    soak, dimensions = report.soak, report.dimensions.values()
    if tile.run.state in (State.SOAKING, State.AWAITING_SOAK_APPROVAL):
        needs = [
            Progress(math.floor(soak.effective_n), soak.required_n, "calls"),
            Progress(math.floor(soak.effective_groups), candidacy.method.min_groups, "groups"),
            Progress(soak.days, candidacy.terms.policy.min_days, "days"),
        ]
        tile.progress = min(needs, key=lambda one: min(1, one.have / one.need))
    elif report.bounded:
        tile.catch = min((one.catch for one in dimensions), key=lambda rate: rate.lower)
        tile.false_rejection = max((one.false_rejection for one in dimensions), key=lambda rate: rate.upper)
        tile.dimensions = len(dimensions)

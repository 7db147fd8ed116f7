"""What is owed now and each week on every surface, and when each review should end at the team's pace."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

from django.utils import timezone

from certification.labels.spot_checks import owed_checks
from certification.review.backlog import OwedCheck, load_owed
from certification.review.disputes import open_disputes
from grants.models import Grant
from grants.monitoring.neglect import Debt
from grants.workload.reviews import OpenReview, Reading, open_reviews
from grants.workload.team import WEEK, TeamPace, team_pace
from grants.workload.upkeep import Upkeep, upkeep_by_surface
from judges.models import Cell

FURTHEST = timedelta(days=730)  # A later date would say no more than "not at this pace".


class SurfaceLoad(NamedTuple):
    name: str
    grants: int
    checks: int  # Responses that wait for a reviewer.
    deadline: datetime | None  # When the oldest of them suspends a grant.
    disputed: int  # Responses whose spot check waits for an approver.
    review_items: int
    upkeep: Upkeep


class ReviewEnd(NamedTuple):
    cell: str
    successor: bool
    awaits: str
    items: int | None  # None until it has a forecast.
    shared: int  # Of those, the ones that are read for work that comes earlier in the queue.
    ends: date | None


class Outlook(NamedTuple):
    pace: TeamPace
    surfaces: list[SurfaceLoad]
    reviews: list[ReviewEnd]

    @property
    def owed(self) -> int:
        return sum(one.checks + one.review_items for one in self.surfaces)

    @property
    def weekly(self) -> int:
        return sum(one.upkeep.items for one in self.surfaces)

    @property
    def spare(self) -> int | None:
        """The items a week that spot checks leave for reviews. It is below zero if the team cannot keep up."""
        return None if self.pace.a_week is None else self.pace.a_week - self.weekly


def outlook() -> Outlook:
    disputed = set(open_disputes().values_list("response_id", flat=True))
    owed, reviews = load_owed(owed_checks()), open_reviews()
    # A failure that no reviewer is left to check is an approver's too.
    for_reviewers = [one for one in owed if one.unlabelled or (one.failed_by and one.response_id not in disputed)]
    for_approvers = [one for one in owed if one.response_id in disputed]
    found = Outlook(team_pace(), list(_surfaces(for_reviewers, for_approvers, reviews)), [])
    return found._replace(reviews=list(_ends(reviews, _readings(for_reviewers), found.spare)))


def _readings(checks: Sequence[OwedCheck]) -> set[Reading]:
    return {Reading(one.response_id, second=not one.unlabelled) for one in checks}


def _surfaces(owed: list[OwedCheck], disputed: list[OwedCheck], reviews: list[OpenReview]) -> Iterator[SurfaceLoad]:
    cells: dict[tuple[str, int], set[int]] = defaultdict(set)
    for name, surface, cell in Cell.objects.values_list("surface__name", "surface", "id"):
        cells[name, surface].add(cell)
    granted, upkeep = set(Grant.objects.filter(revoked_at=None).values_list("cell", flat=True)), upkeep_by_surface()
    for (name, surface), own in sorted(cells.items()):
        checks = [one for one in owed if one.cell_id in own]
        here = [one for one in reviews if one.candidacy.cell_id in own]
        readings = {reading for one in here for reading in one.readings} - _readings(checks)
        oldest = min((one.due_from for one in checks if one.cell_id in granted), default=None)
        load = SurfaceLoad(
            name=name,
            grants=len(own & granted),
            checks=len(_readings(checks)),
            deadline=Debt(oldest, None).deadline,
            disputed=len({one.response_id for one in disputed if one.cell_id in own}),
            review_items=len(readings) + sum(one.checks for one in here),
            upkeep=upkeep.get(surface, Upkeep(0, 0)),
        )
        if load.grants or load.checks or load.disputed or here:
            yield load


def _ends(reviews: list[OpenReview], owed: set[Reading], spare: int | None) -> Iterator[ReviewEnd]:
    """Work through the queue in its own order: the checks that are owed, and then one review after another."""
    read, checks = set(owed), 0
    for candidacy, readings, own_checks, known in reviews:
        shared, items = len(readings & read), len(readings) + own_checks
        read, checks = read | readings, checks + own_checks
        days = math.ceil(WEEK.days * (len(read) + checks) / spare) if spare and spare > 0 else math.inf
        ends = timezone.now().date() + timedelta(days=days) if known and items and days <= FURTHEST.days else None
        yield ReviewEnd(candidacy.cell.name, candidacy.staged, candidacy.awaits, items if known else None, shared, ends)

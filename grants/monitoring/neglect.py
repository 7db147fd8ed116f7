"""When a grant is suspended or unwatched. Both follow from the clock on every read, even if no job has run."""

from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from django.db.models import Min
from django.utils import timezone

from certification.labels.spot_checks import owed_checks
from certification.models import OWED_FROM
from grants.models import latest_grant
from grants.monitoring.sampling import end_of_day, first_arrival, next_draw, owing_calls
from judges.models import Cell

PATIENCE = timedelta(days=14)
WARNING = timedelta(days=4)
SILENCE = timedelta(days=7)


class Suspension(StrEnum):
    OVERDUE = "monitoring_overdue"
    FAILING = "judge_failing"
    UNSAMPLED = "no_random_sample"


class Debt(NamedTuple):
    """The oldest monitoring work of each kind that a cell owes."""

    check_due_from: datetime | None  # Of the oldest spot check that is not done.
    undrawn_since: datetime | None  # When the oldest call arrived that owes a draw and has not had one.

    @property
    def since(self) -> datetime | None:
        """When the oldest work fell to reviewers. A day's calls do so when it ends, whether drawn yet or not."""
        starts = (self.check_due_from, self.undrawn_since and end_of_day(self.undrawn_since))
        return min(filter(None, starts), default=None)

    @property
    def deadline(self) -> datetime | None:
        return self.since and self.since + PATIENCE

    def is_overdue(self, at: datetime) -> bool:
        return self.deadline is not None and self.deadline <= at

    def is_urgent(self, at: datetime) -> bool:
        return self.is_overdue(at + WARNING)


def why_suspended(debt: Debt, *, failing: bool, unsampled: bool, at: datetime) -> Suspension | None:
    """Give the reason, if any, that a live grant is suspended. This is the rule's only copy."""
    reasons = {Suspension.OVERDUE: debt.is_overdue(at), Suspension.FAILING: failing, Suspension.UNSAMPLED: unsampled}
    return next((reason for reason, holds in reasons.items() if holds), None)


def is_silent(reported_at: datetime, at: datetime) -> bool:
    """Say whether a grant has gone so long without a reported call that nothing can be said to watch it."""
    return reported_at + SILENCE <= at


def debt_of(cell: Cell) -> Debt:
    """Read what a cell owes, whether or not it holds a grant now."""
    check_due_from, grant = owed_checks().filter(cell=cell).aggregate(at=Min(OWED_FROM))["at"], latest_grant(cell)
    # Nothing is owed on a day that has not ended, so its calls need not be searched.
    if grant and (day_end := next_draw(grant)) and day_end <= timezone.now():
        return Debt(check_due_from, first_arrival(owing_calls(grant)))
    return Debt(check_due_from, None)

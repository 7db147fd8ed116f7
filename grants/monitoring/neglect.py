"""Suspension for neglect. It follows from the clock whenever a grant is read, so it holds even if no job has run."""

from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Min

from certification.models import SpotCheck
from grants.models import Grant
from grants.monitoring.sampling import end_of_day, undrawn_calls

PATIENCE = timedelta(days=14)
WARNING = timedelta(days=4)


class Debt(NamedTuple):
    """The oldest monitoring work of each kind that a cell owes. This is the rule of suspension, and its only copy."""

    check_due_from: datetime | None  # Of the oldest spot check that is not done.
    undrawn_since: datetime | None  # When the oldest call arrived that no draw has considered.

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


def debt_of(grant: Grant) -> Debt:
    waiting = SpotCheck.objects.filter(candidacy=grant.certificate.candidacy_id, done=False)
    first_undrawn = undrawn_calls(grant).order_by("id").values_list("received_at", flat=True).first()
    return Debt(waiting.aggregate(at=Min("due_from"))["at"], first_undrawn)

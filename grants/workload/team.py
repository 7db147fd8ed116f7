"""How many items the team gets through."""

from datetime import timedelta
from typing import NamedTuple

from django.db.models import Min
from django.utils import timezone

from certification.models import Label
from certification.rules.truth import Source

WEEK = timedelta(days=7)
WINDOW = 4 * WEEK
FEWEST_ITEMS = 30


class TeamPace(NamedTuple):
    items: int  # Each is one person's reading of one response, however many questions it held.
    reviewers: int
    days: int

    @property
    def a_week(self) -> int | None:
        """None while there are too few items to tell."""
        return round(self.items * WEEK.days / self.days) if self.items >= FEWEST_ITEMS else None


def team_pace() -> TeamPace:
    """Measure the last four weeks of labels from the queue. Imports, corrections and settlements are left out."""
    now, reviewed = timezone.now(), Label.objects.filter(source=Source.REVIEW)
    began = reviewed.aggregate(at=Min("created_at", default=now))["at"]
    readings = list(reviewed.filter(created_at__gt=now - WINDOW).values_list("reviewer", "response").distinct())
    # Never under a week, or one busy afternoon would pass for a habit.
    span = min(max(now - began, WEEK), WINDOW)
    return TeamPace(len(readings), len({reviewer for reviewer, _ in readings}), span.days)

"""Suspension. It follows from the clock whenever a grant is read, so it holds even if no job has run."""

from datetime import datetime, timedelta

from django.db.models import Min

from certification.models import SpotCheck
from grants.models import Grant
from grants.monitoring.sampling import next_draw

PATIENCE = timedelta(days=14)
WARNING = timedelta(days=4)


def suspension_due(grant: Grant) -> datetime | None:
    """When the oldest work that is owed, whether drawn yet or not, runs out of time."""
    waiting = SpotCheck.objects.filter(candidacy=grant.certificate.candidacy_id, done=False)
    owed = [moment for moment in (waiting.aggregate(at=Min("due_from"))["at"], next_draw(grant)) if moment]
    return min(owed) + PATIENCE if owed else None

"""What monitoring adds to the warnings in a cell's status."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from django.utils import timezone

from grants.status import LatestGrant, latest_grants
from judges.models import Cell


def on_status_read(*, cells: Sequence[Cell], **_: object) -> dict[str, list[str]]:
    now = timezone.now()
    return {name: list(cautions(one, now)) for name, one in latest_grants([cell.name for cell in cells]).items()}


def cautions(latest: LatestGrant, now: datetime) -> Iterator[str]:
    if latest.failing:
        yield (
            "Too many of the judge's recent calls are errors or cannot be read. Check its vendor and its replies. "
            "Nothing is lost, and this ends by itself once about 50 calls are scored."
        )
    if latest.unsampled:
        yield (
            "Producers have long reported only drafts that they picked, which are no evidence and are never "
            "spot-checked. Have them judge a random share too. Nothing is lost, and this ends with the next such call."
        )
    if since := latest.silent_since(now):
        yield (
            f"The grant is not being monitored: no live call has been reported since {since:%d %b %Y}. "
            "A producer that reads the grant must also report its judge's calls."
        )
    if latest.is_live and latest.debt.is_urgent(now):
        verb = "has been suspended since" if latest.debt.is_overdue(now) else "will be suspended on"
        yield (
            f"The grant {verb} {latest.debt.deadline:%d %b %Y}, for spot checks owed since {latest.debt.since:%d %b}. "
            "Reviewers must label them, and an approver settle any that are in dispute. Nothing is lost."
        )
    if not latest.is_live and latest.debt.is_overdue(now):
        yield "Spot checks from an earlier grant are overdue. A new grant would be suspended until they are done."

"""Noticing a producer that reports only the drafts which it picked. That suspends its grant while it lasts.

Spot checks of first drafts are drawn from the evidence, and a picked draft is none, so nothing would watch the judge.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Count, Max, Min, Q
from django.utils import timezone

from grants.models import live_grant
from grants.monitoring.announcements import announce_suspension
from judges.calls.storage import NewCall
from judges.cells import CLOCK_SKEW
from judges.models import TIMELY, Call, Cell, Use

MOST_PICKED = 500  # In a row. A random share of 1% leaves so long a gap less than once in a hundred.
LONGEST_RUN = timedelta(days=7)


def lacks_a_sample(picked: int, since: datetime | None, at: datetime) -> bool:
    """Say whether a run of picked drafts, which began at `since`, is too long by its count or by the clock."""
    return picked >= MOST_PICKED or (since is not None and since + LONGEST_RUN <= at)


def on_calls_arrived(*, cell: Cell, calls: Sequence[NewCall], **_: object) -> None:
    """Follow the run of picked drafts, in the calls' own transaction. A cell with no picked drafts costs no query."""
    if not cell.picked_in_a_row and not any(call.use == Use.PICKED for call in calls):
        return
    drafts, now = _watched_drafts(cell, calls), timezone.now()
    for call in drafts:
        if call.use == Use.PICKED:
            cell.picked_in_a_row, cell.picked_since = cell.picked_in_a_row + 1, cell.picked_since or now
        elif call.scores:  # An unscored call is never spot-checked.
            cell.picked_in_a_row, cell.picked_since = 0, None
    if drafts:
        _store_run(cell)


def on_calls_withdrawn(*, cell: Cell, **_: object) -> None:
    """Count the run afresh. The calls that have gone may have been part of it, or have ended it."""
    grant = live_grant(cell)
    watched = TIMELY | Q(mode="live", at__gte=grant.issued_at - CLOCK_SKEW) if grant else TIMELY
    drafts = Call.objects.filter(watched, identity__in=list(cell.identities.all()))
    last_random = drafts.filter(use=Use.EVIDENCE).exclude(scores={}).aggregate(id=Max("id", default=0))["id"]
    run = drafts.filter(use=Use.PICKED, id__gt=last_random).aggregate(n=Count("id"), since=Min("received_at"))
    cell.picked_in_a_row, cell.picked_since = run["n"], run["since"]
    _store_run(cell)


def _store_run(cell: Cell) -> None:
    before, cell.unsampled = cell.unsampled, lacks_a_sample(cell.picked_in_a_row, cell.picked_since, timezone.now())
    cell.save(update_fields=["picked_in_a_row", "picked_since", "unsampled"])
    if cell.unsampled != before and (grant := live_grant(cell)):
        announce_suspension(grant)


def _watched_drafts(cell: Cell, calls: Sequence[NewCall]) -> list[NewCall]:
    """Keep the live first drafts. A backfill counts only if it is dated within the grant, as for spot checks."""
    drafts = [call for call in calls if call.mode == "live" and call.use in (Use.PICKED, Use.EVIDENCE)]
    grant = live_grant(cell) if any(call.backfill for call in drafts) else None
    return [call for call in drafts if not call.backfill or (grant and call.at >= grant.issued_at - CLOCK_SKEW)]

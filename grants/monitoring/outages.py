"""Noticing that a judge has stopped giving scores. That suspends its grant while it lasts, and costs nothing else.

Unscored calls are left out of spot checks, so this also stops a judge that fails on hard cases from looking sound.
"""

from collections.abc import Sequence

from django.utils import timezone

from certification.stats.bounds import proves_above
from grants.models import live_grant
from grants.monitoring.announcements import announce_suspension
from judges.calls.storage import NewCall
from judges.models import TIMELY_UNPICKED, Call, Cell, Use

PROVED_OVER, STILL_OVER = 200, 50  # In calls. The shorter span lets a grant resume soon after the judge does.
LOWEST_BAR = 0.001  # The bounds cannot test against zero.


def is_failing(unscored: Sequence[bool], most: float) -> bool:
    """Say whether too many calls, given newest first, are unscored: provably so, and still so."""
    recent, latest = unscored[:PROVED_OVER], unscored[:STILL_OVER]
    return sum(latest) > most * len(latest) and bool(proves_above(sum(recent), len(recent), max(most, LOWEST_BAR)))


def check_for_outage(cell: Cell) -> None:
    """Note on a locked cell whether its judge is failing on any dimension, and tell people if that has changed."""
    calls = Call.objects.filter(TIMELY_UNPICKED, identity=cell.current_identity_id).order_by("-id")
    recent, most = list(calls.values_list("scores", flat=True)[:PROVED_OVER]), cell.terms.policy.max_unscored
    failing = any(is_failing([d.name not in scores for scores in recent], most) for d in cell.identity.dimensions)
    if failing == (cell.failing_since is not None):
        return
    cell.failing_since = timezone.now() if failing else None
    cell.save(update_fields=["failing_since"])
    if grant := live_grant(cell):
        announce_suspension(grant)


def on_calls_arrived(*, cell: Cell, calls: Sequence[NewCall], **_: object) -> None:
    """Check in the calls' own transaction. Scored calls cannot begin an outage, so healthy traffic costs no query."""
    dimensions = len(cell.identity.dimensions)
    timely = (call for call in calls if call.mode == "live" and not call.backfill and not call.mismatch)
    if any(cell.failing_since or len(call.scores) < dimensions for call in timely if call.use != Use.PICKED):
        check_for_outage(cell)


def on_contract_changed(*, cell: Cell, **_: object) -> None:
    if cell.failing_since:  # Perhaps not under the new judge, or the new terms.
        check_for_outage(cell)

"""Telling people, once each, how a grant's standing has moved. The telling changes no status."""

from datetime import datetime

from django.utils import timezone

from core.canonical import timestamp
from core.ledger.writing import SYSTEM, record
from grants import webhooks
from grants.models import Grant
from grants.monitoring.neglect import SILENCE, Suspension, debt_of, is_silent, why_suspended

# What `Grant.announced` holds for each suspension. The words are stored, so they stay.
STAGES = {Suspension.OVERDUE: "suspended", Suspension.FAILING: "judge_failing", Suspension.UNSAMPLED: "unsampled"}
DUE = "suspension_due"


def announce_suspension(grant: Grant) -> datetime | None:
    """Say that a suspension is near, has begun or is over. Returns the deadline of the oldest work that is owed."""
    debt, now = debt_of(grant.cell), timezone.now()
    reason = why_suspended(debt, failing=grant.cell.failing_since is not None, unsampled=grant.cell.unsampled, at=now)
    stage = STAGES[reason] if reason else DUE if debt.is_urgent(now) else ""
    if stage == grant.announced:
        return debt.deadline
    if not reason and (lifted := next((old for old, told in STAGES.items() if told == grant.announced), None)):
        _tell("grant.resumed", grant, reason=lifted)
    if reason in (Suspension.FAILING, Suspension.UNSAMPLED):
        _tell("grant.suspended", grant, reason=reason, effective=timestamp(now))
    elif stage and debt.deadline:
        effective = timestamp(max(debt.deadline, grant.issued_at))  # A debt can be older than the grant.
        _tell(f"grant.{stage}", grant, reason=Suspension.OVERDUE, effective=effective)
    grant.announced = stage
    grant.save(update_fields=["announced"])
    return debt.deadline


def announce_silence(grant: Grant) -> datetime:
    """Say that no call has been reported for too long. Returns when that will be so, or became so."""
    silent = is_silent(grant.reported_at, timezone.now())
    if silent != grant.silence_announced:
        if silent:
            _tell("grant.unmonitored", grant, since=timestamp(grant.reported_at))
        grant.silence_announced = silent
        grant.save(update_fields=["silence_announced"])
    return grant.reported_at + SILENCE


def _tell(event: str, grant: Grant, **data: str) -> None:
    record(event, actor=SYSTEM, subject=grant.cell.name, grant=grant.pk, **data)
    webhooks.announce(event, cell=grant.cell.name, **data)

"""Telling people, once each, how a grant's standing has moved. The telling changes no status."""

from datetime import datetime

from django.utils import timezone

from core.canonical import timestamp
from core.ledger.writing import SYSTEM, record
from grants import webhooks
from grants.models import Grant
from grants.monitoring.neglect import debt_of


def announce_suspension(grant: Grant) -> datetime | None:
    """Say that a suspension is near, has begun or is over. Returns the deadline of the oldest work that is owed."""
    debt, now, cell = debt_of(grant.cell), timezone.now(), grant.cell.name
    stage = "suspended" if debt.is_overdue(now) else "suspension_due" if debt.is_urgent(now) else ""
    if stage == grant.announced:
        return debt.deadline
    if grant.announced == "suspended":
        record("grant.resumed", actor=SYSTEM, subject=cell, grant=grant.pk)
        webhooks.announce("grant.resumed", cell=cell)
    if stage and debt.deadline:
        effective = timestamp(max(debt.deadline, grant.issued_at))  # A debt can be older than the grant.
        record(f"grant.{stage}", actor=SYSTEM, subject=cell, grant=grant.pk, effective=effective)
        webhooks.announce(f"grant.{stage}", cell=cell, effective=effective)
    grant.announced = stage
    grant.save(update_fields=["announced"])
    return debt.deadline

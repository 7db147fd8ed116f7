"""Leases, jobs and the order of the history all go by this host's clock."""

from datetime import datetime, timedelta

from django.utils import timezone

from core import jobs, sql
from core.models import LedgerEntry
from judgecert.doctor.findings import Finding, Findings, fail, ok, warn

TOLERANCE = timedelta(seconds=5)
REMEDY = "Keep every host's clock right with NTP."


def check() -> Findings:
    if sql.on_postgresql():
        [(theirs,)] = sql.run("SELECT clock_timestamp()")
        yield compare(theirs, "PostgreSQL", harmful=jobs.HOLD)  # Past this, running jobs are taken for dead.
    latest = LedgerEntry.objects.order_by("-seq").values_list("at", flat=True).first()
    if latest and latest > timezone.now() + TOLERANCE:
        yield fail(f"The history's last entry is dated {latest:%Y-%m-%d %H:%M:%S} UTC, which is still to come.", REMEDY)
    else:
        yield ok("The history's last entry is not in the future.")


def compare(theirs: datetime, whose: str, *, harmful: timedelta) -> Finding:
    ahead = timezone.now() - theirs
    if abs(ahead) <= TOLERANCE:
        return ok(f"This host's clock agrees with {whose}'s.")
    side = "ahead of" if ahead > TOLERANCE else "behind"
    text = f"This host's clock is {abs(ahead).total_seconds():,.0f} seconds {side} {whose}'s."
    return fail(text, REMEDY) if abs(ahead) > harmful else warn(text, REMEDY)

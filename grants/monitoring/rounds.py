"""The monitoring job, and what it does about what it finds."""

from datetime import datetime

from django.db import transaction
from django.utils import timezone

from certification.lifecycle.candidacies import Cause, candidacy_of, start_again
from certification.lifecycle.progress import advance_candidacy, weighing
from core import jobs
from core.ledger.writing import SYSTEM
from grants.models import Grant, latest_grant, live_grant
from grants.monitoring.announcements import announce_silence, announce_suspension
from grants.monitoring.carrying import carry_forward, present_finding
from grants.monitoring.collapse import collapsed_verdict
from grants.monitoring.detectors import Finding
from grants.monitoring.neglect import WARNING
from grants.monitoring.sampling import draw_spot_checks, next_draw, note_last_report
from judges.cells import lock_cell
from judges.models import Cell

MONITOR = "monitor"


def monitor(cell_id: int) -> datetime | None:
    """Check a cell's recent calls and draw its spot checks. Returns when there will next be something to do."""
    if (grant := latest_grant(Cell.objects.get(pk=cell_id))) and carry_forward(grant):
        with transaction.atomic():
            on_spot_checks_closed(cell=lock_cell(cell_id))
    return _check_and_draw(cell_id)


@weighing
def _check_and_draw(cell_id: int) -> datetime | None:
    cell = lock_cell(cell_id)
    if (grant := latest_grant(cell)) is None:
        return None
    if grant.revoked_at is None:
        # While the judge is failing there is nothing new to read, and a long outage would have to be read past.
        if not cell.failing_since and (finding := collapsed_verdict(candidacy_of(cell))):
            _cut(cell, finding)
            return None
        note_last_report(grant)
    if draw_spot_checks(grant):
        advance_candidacy(candidacy_of(cell))  # Some may be labelled already, for another judge.
    moments = [next_draw(grant)]
    if live := live_grant(cell):
        due = announce_suspension(live)
        moments += [due, due and due - WARNING, announce_silence(live)]
    return min((moment for moment in moments if moment and moment > timezone.now()), default=None)


def on_refreshed(*, cell: Cell, **_: object) -> None:
    if cell.grants.exists():  # Even a revoked one: calls that were made under it may still be arriving.
        jobs.schedule(MONITOR, [cell.pk])


def on_spot_checks_closed(*, cell: Cell, **_: object) -> None:
    """Weigh the cell's checks, in the transaction that saved the label, so that a finding waits for no job."""
    grant = latest_grant(cell)
    assert grant is not None  # Only grants draw checks.
    if finding := present_finding(grant):
        _cut(cell, finding)
    elif grant.announced and grant.revoked_at is None:  # Finishing a check can only lift what people were told of.
        announce_suspension(grant)


def _cut(cell: Cell, finding: Finding) -> None:
    Grant.objects.filter(pk=cell.grants.latest("id").pk).update(examples=finding.examples)
    start_again(cell, Cause.MONITORING, finding.detail, actor=SYSTEM)

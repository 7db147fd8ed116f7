"""The monitoring job, and what it does about what it finds."""

from collections.abc import Iterable
from datetime import datetime

from django.db import transaction
from django.utils import timezone

from certification.lifecycle.candidacies import Cause, candidacy_of, start_again
from certification.lifecycle.progress import advance_candidacy
from certification.models import Candidacy
from core import jobs
from core.canonical import timestamp
from core.ledger.writing import SYSTEM, record
from grants import webhooks
from grants.models import Grant
from grants.monitoring.detectors import Detectors, Finding, collapsed_verdicts
from grants.monitoring.neglect import WARNING, debt_of
from grants.monitoring.sampling import draw_finished_days, next_draw
from judges.cells import lock_cell
from judges.models import Cell

MONITOR = "monitor"


def live_grant(cell: Cell) -> Grant | None:
    return cell.grants.filter(revoked_at=None).select_related("certificate").first()


@transaction.atomic
def monitor(cell_id: int) -> datetime | None:
    """Returns when there will next be something to do."""
    cell = lock_cell(cell_id)
    grant, candidacy = live_grant(cell), candidacy_of(cell)
    if grant is None or _revoke_on(collapsed_verdicts(candidacy), grant):
        return None
    if drawn := draw_finished_days(grant, candidacy):
        webhooks.announce("cell.waiting", cell=cell.name, role="reviewer", items=drawn, notices=grant.notices)
        advance_candidacy(candidacy)  # Some may be labelled already, for another judge.
        if (grant := live_grant(cell)) is None:
            return None
    due = _announce_neglect(grant)
    moments = [next_draw(grant), *((due - WARNING, due) if due else ())]
    return min((moment for moment in moments if moment and moment > timezone.now()), default=None)


def on_refreshed(*, cell: Cell, **_: object) -> None:
    if live_grant(cell):
        jobs.schedule(MONITOR, [cell.pk])


def on_spot_checks_closed(*, cell: Cell, candidacy: Candidacy, **_: object) -> None:
    """In the transaction that saved the label, so that the revocation waits for no job."""
    if (grant := live_grant(cell)) and not _revoke_on(Detectors(candidacy).findings(), grant):
        _announce_neglect(grant)


def _revoke_on(findings: Iterable[Finding], grant: Grant) -> bool:
    for finding in findings:
        grant.examples = finding.examples
        grant.save(update_fields=["examples"])
        start_again(grant.cell, Cause.MONITORING, finding.detail, actor=SYSTEM)
        return True
    return False


def _announce_neglect(grant: Grant) -> datetime | None:
    """Tell people, once each, that a suspension is near, has begun or is over. The telling changes no status."""
    debt, now, cell = debt_of(grant), timezone.now(), grant.cell.name
    due = debt.deadline
    stage = "suspended" if debt.is_overdue(now) else "suspension_due" if debt.is_urgent(now) else ""
    if stage == grant.announced:
        return due
    if grant.announced == "suspended":
        record("grant.resumed", actor=SYSTEM, subject=cell, grant=grant.pk)
        webhooks.announce("grant.resumed", cell=cell)
    if stage and due:
        record(f"grant.{stage}", actor=SYSTEM, subject=cell, grant=grant.pk, effective=timestamp(due))
        webhooks.announce(f"grant.{stage}", cell=cell, effective=timestamp(due))
    grant.announced = stage
    grant.save(update_fields=["announced"])
    return due

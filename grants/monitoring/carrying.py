"""Carrying the detectors past a cell's older spot checks, so that a label costs the same however many came before.

It only saves time. What a finished check shows can change only by its being reopened, and then all are read again.
A finding is always worked out from the first check.
"""

from collections.abc import Sequence
from datetime import date, datetime
from itertools import takewhile

from django.db.models import Count, Max
from django.utils import timezone
from pydantic import BaseModel

from certification.labels.spot_checks import LabelledCheck, with_labels
from grants.models import Grant
from grants.monitoring.detectors import (
    Detector,
    Finding,
    detectors,
    first_finding,
    policies_by_judge,
    policy_of,
    random_checks,
    random_draws,
)

RECENT = 30  # So many of the latest checks are never carried, since corrections fall mostly on them.


class Carried(BaseModel):
    """Where the detectors stood after a run of finished checks, under the policies of one grant's time."""

    day: date  # On which it was worked out.
    through: int = 0  # The id of the last of those checks.
    finished: int = 0
    last_reopened: datetime | None = None
    states: dict[str, list[float]] = {}  # By `Detector.key`.


def carry_forward(grant: Grant) -> bool:
    """Work it out afresh for a cell's latest grant, once a day or if it no longer holds. It needs no lock.

    Returns whether the older checks hold a finding, which should have been acted on. Nothing is carried then.
    """
    today, carried = timezone.now().date(), _carried(grant)
    if carried and carried.day == today:
        return False
    cell = grant.cell
    policy, by_judge = policy_of(grant.certificate), policies_by_judge(cell)
    older = list(takewhile(lambda check: check.spot.done and not check.missing, random_checks(cell)[:-RECENT]))
    if older and first_finding(older, policy, by_judge):
        _store(grant, None)
        return True
    carried = Carried(day=today)
    if older:
        carried.through, carried.finished = older[-1].spot.pk, len(older)
        carried.last_reopened = max(filter(None, (check.spot.reopened_at for check in older)), default=None)
        carried.states = {one.key: one.state for one in detectors(older, policy, by_judge=by_judge) if one.errors}
    _store(grant, carried)
    return False


def _store(grant: Grant, carried: Carried | None) -> None:
    grant.carried = carried and carried.model_dump(mode="json")
    grant.save(update_fields=["carried"])


def present_finding(grant: Grant) -> Finding | None:
    """Weigh the checks of a cell whose latest grant this is."""
    cell, (checks, states) = grant.cell, _checks_to_read(grant)
    policy, by_judge = policy_of(grant.certificate), policies_by_judge(cell)
    finding = first_finding(checks, policy, by_judge, states)
    return first_finding(random_checks(cell), policy, by_judge) if finding and states else finding


def present_detectors(grant: Grant) -> list[Detector]:
    """Give detectors with the right `reading`. They hold only the latest of the checks that led to it."""
    cell, (checks, states) = grant.cell, _checks_to_read(grant)
    return detectors(checks, policy_of(grant.certificate), grant.identity.dimensions, policies_by_judge(cell), states)


def _checks_to_read(grant: Grant) -> tuple[Sequence[LabelledCheck], dict[str, list[float]]]:
    if (carried := _carried(grant)) and carried.states:
        return with_labels(random_draws(grant.cell).filter(id__gt=carried.through)), carried.states
    return random_checks(grant.cell), {}


def _carried(grant: Grant) -> Carried | None:
    """Read what was carried, unless any of its checks has since been reopened or made void."""
    carried = Carried.model_validate(grant.carried) if grant.carried else None
    if carried and carried.through:
        older = random_draws(grant.cell).filter(id__lte=carried.through, done=True)
        now = older.aggregate(finished=Count("id"), last_reopened=Max("reopened_at"))
        if (now["finished"], now["last_reopened"]) != (carried.finished, carried.last_reopened):
            return None
    return carried

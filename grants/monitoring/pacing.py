"""A grant's present pace of spot checks, and the reasons for it."""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, NamedTuple

from django.utils import timezone

from certification.rules.methods import METHODS
from certification.rules.pace import Error, Monitoring, Pace
from grants.models import Grant
from grants.monitoring.carrying import present_detectors
from grants.monitoring.detectors import Detector, policy_of
from judges.contracts.schema import Policy


class Pacing(NamedTuple):
    """What settles a grant's pace."""

    rules: Monitoring
    policy: Policy
    noticed_until: date | None
    raised: set[Error]

    @property
    def pace(self) -> Pace:
        return self.rules.pace(self.policy, noticed=self.noticed_until is not None, raised=self.raised)


def present_pace(grant: Grant) -> Pace:
    """Give the pace at which today's calls will be drawn, as things stand. Its `a_week` is a week of it."""
    rules, policy = grant.monitoring, policy_of(grant.certificate)
    return Pacing(rules, policy, noticed_until(grant, rules, timezone.now().date()), raised_now(grant)).pace


def pacing(grant: Grant, rules: Monitoring, policy: Policy, watching: Sequence[Detector]) -> Pacing:
    """Say what would settle the pace of today's calls under these rules."""
    return Pacing(rules, policy, noticed_until(grant, rules, timezone.now().date()), raised_among(watching, rules))


def raised_among(watching: Sequence[Detector], rules: Monitoring) -> set[Error]:
    """Say which kinds are raised. A retired detector could never be calmed, so it quickens nothing."""
    return rules.raised((one.kind, one.reading) for one in watching if not one.retired)


def raised_now(grant: Grant) -> set[Error]:
    # Loading checks is the cost here, and at one speed they decide nothing.
    return raised_among(present_detectors(grant), grant.monitoring) if grant.monitoring.raised_from else set()


def noticed_until(grant: Grant, rules: Monitoring, day: date) -> date | None:
    """Give the last day that the grant's notice quickens, if it quickens this `day`."""
    if grant.noticed_day and rules.is_noticed((day - grant.noticed_day).days):
        return grant.noticed_day + timedelta(days=rules.notice_days - 1)
    return None


def inherited_pace(last: Grant | None, method: int) -> dict[str, Any]:
    """Give the fields that a new grant, on a certificate of this method, takes from the cell's last one.

    A move to a newer method outlasts the grant that was moved, and a notice outlasts all but a cut.
    """
    method = max(method, last.method_number) if last else method
    if last and METHODS[method].monitoring.notice_days > 1 and not was_cut(last):
        return {"method_number": method, "notices": last.notices, "noticed_day": last.noticed_day}
    return {"method_number": method}


def was_cut(grant: Grant) -> bool:
    return grant.cell.cut_at is not None and grant.issued_at <= grant.cell.cut_at

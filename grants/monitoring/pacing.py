"""A grant's present pace of spot checks, and the reasons for it."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from django.utils import timezone

from certification.rules.pace import Error, Monitoring, Pace
from grants.models import Grant
from grants.monitoring.detectors import Detector, detectors, random_checks, signed_policy
from judges.contracts.schema import Policy


class Pacing(NamedTuple):
    """What settles a grant's pace."""

    rules: Monitoring
    policy: Policy
    noticed: bool
    raised: set[Error]

    @property
    def pace(self) -> Pace:
        return self.rules.pace(self.policy, noticed=self.noticed, raised=self.raised)


def present_pace(grant: Grant) -> Pace:
    """Give the pace at which today's calls will be drawn, as things stand. Its `a_week` is a week of it."""
    policy = signed_policy(grant.cell)
    # Loading every check is the cost here, and at one speed they decide nothing.
    watching = detectors_of(grant, policy) if grant.monitoring.raised_from else []
    return pacing(grant, grant.monitoring, policy, watching).pace


def pacing(grant: Grant, rules: Monitoring, policy: Policy, watching: Sequence[Detector]) -> Pacing:
    """Say what would settle the pace of today's calls under these rules."""
    return Pacing(rules, policy, is_noticed(grant, rules, timezone.now().date()), raised_among(watching, rules))


def detectors_of(grant: Grant, policy: Policy) -> list[Detector]:
    return detectors(random_checks(grant.cell), policy, grant.identity.dimensions)


def raised_among(watching: Sequence[Detector], rules: Monitoring) -> set[Error]:
    """Say which kinds are raised. A retired detector could never be calmed, so it quickens nothing."""
    return rules.raised((one.kind, one.reading) for one in watching if not one.retired)


def is_noticed(grant: Grant, rules: Monitoring, day: date) -> bool:
    return rules.is_noticed((day - grant.noticed_day).days if grant.noticed_day else None)

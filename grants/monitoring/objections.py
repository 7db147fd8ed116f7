"""What a cell's spot checks have to say against trusting it with a new grant."""

from typing import NamedTuple

from django.utils import timezone

from grants.monitoring.detectors import Finding, first_finding, random_checks, signed_policy
from grants.monitoring.neglect import debt_of
from judges.contracts.schema import Policy
from judges.models import Cell


class Objections(NamedTuple):
    overdue: bool
    finding: Finding | None


def objections_to(cell: Cell, policy: Policy) -> Objections:
    """Say whether the cell's checks are overdue, and what they find under the bars last signed or those of `policy`."""
    checks = random_checks(cell)
    finding = (first_finding(checks, signed_policy(cell)) or first_finding(checks, policy)) if checks else None
    return Objections(debt_of(cell).is_overdue(timezone.now()), finding)

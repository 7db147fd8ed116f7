"""What a cell's spot checks have to say against trusting it with a new grant."""

from typing import NamedTuple

from django.utils import timezone

from grants.monitoring.detectors import Finding, first_finding, policies_by_judge, random_checks
from grants.monitoring.neglect import debt_of
from judges.contracts.schema import Policy
from judges.models import Cell


class Objections(NamedTuple):
    overdue: bool
    finding: Finding | None


def objections_to(cell: Cell, policy: Policy) -> Objections:
    """Say whether the cell's checks are overdue, and what they find as signed or with its judge held to `policy`."""
    checks, signed = random_checks(cell), policies_by_judge(cell)
    finding = first_finding(checks, policy, signed) or first_finding(
        checks, policy, signed | {cell.identity.pk: policy}
    )
    return Objections(debt_of(cell).is_overdue(timezone.now()), finding)

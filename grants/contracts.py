"""Applying a contract, and saying what that costs."""

from django.db import transaction
from pydantic import BaseModel

from grants.costs import Cost, costs_since, holdings
from judges.contracts.applying import apply_contract, lock_for
from judges.contracts.differences import Change
from judges.contracts.schema import Contract


class ContractResult(BaseModel):
    changes: list[Change]
    revoked: list[str]
    costs: list[Cost]
    warnings: list[str]
    dry_run: bool


@transaction.atomic
def apply(contract: Contract, *, actor: str, dry_run: bool = False) -> ContractResult:
    """A dry run really applies the contract and then rolls back, so it cannot disagree with the real thing."""
    touched = lock_for(contract)
    before = holdings(touched.values())
    applied = apply_contract(contract, touched, actor=actor)
    costs = costs_since(before, touched.values())
    revoked = [cost.cell for cost in costs if cost.grant]
    transaction.set_rollback(dry_run)
    return ContractResult(
        changes=applied.changes, revoked=revoked, costs=costs, warnings=applied.warnings, dry_run=dry_run
    )

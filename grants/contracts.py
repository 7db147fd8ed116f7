"""Applying a contract, and saying what that costs."""

from django.db import transaction
from django.db.models import Max
from pydantic import BaseModel

from certification.lifecycle.successors import stage_contract
from grants.costs import Cost, costs_since, holdings
from grants.models import Grant
from judges.cells import contract_warnings
from judges.contracts.applying import apply_contract, lock_for
from judges.contracts.differences import Change
from judges.contracts.schema import Contract


class Staged(BaseModel):
    cell: str
    fingerprint: str


class ContractResult(BaseModel):
    changes: list[Change]
    revoked: list[str]
    costs: list[Cost]
    warnings: list[str]
    dry_run: bool
    staged: list[Staged] = []
    cut_over: list[str] = []  # The cells whose successor took over with a grant.


@transaction.atomic
def apply(contract: Contract, *, actor: str, dry_run: bool = False) -> ContractResult:
    """A dry run really applies the contract and then rolls back, so it cannot disagree with the real thing."""
    touched = lock_for(contract)
    before = holdings(touched.values())
    last_grant = Grant.objects.aggregate(id=Max("id", default=0))["id"]
    applied = apply_contract(contract, touched, actor=actor)
    costs = costs_since(before, touched.values())
    revoked = [cost.cell for cost in costs if cost.grant]
    cut_over = sorted(
        Grant.objects.filter(id__gt=last_grant, cell__in=touched.values()).values_list("cell__name", flat=True)
    )
    transaction.set_rollback(dry_run)
    return ContractResult(
        changes=applied.changes,
        revoked=revoked,
        costs=costs,
        warnings=applied.warnings,
        dry_run=dry_run,
        cut_over=cut_over,
    )


@transaction.atomic
def stage(contract: Contract, *, actor: str, dry_run: bool = False) -> ContractResult:
    """Open a successor for each cell whose identity the contract would change."""
    successors = stage_contract(contract, lock_for(contract), actor=actor)
    transaction.set_rollback(dry_run)
    return ContractResult(
        changes=[],
        revoked=[],
        costs=[],
        warnings=[f"{one.cell.name}: {warning}" for one in successors for warning in contract_warnings(one)],
        dry_run=dry_run,
        staged=[Staged(cell=one.cell.name, fingerprint=one.identity.fingerprint) for one in successors],
    )

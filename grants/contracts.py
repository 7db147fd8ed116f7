"""Applying a contract, and saying which grants that costs."""

from django.db import transaction
from pydantic import BaseModel

from grants.models import Grant
from judges.contracts.applying import apply_contract, lock_for
from judges.contracts.differences import Change
from judges.contracts.schema import Contract


class ContractResult(BaseModel):
    changes: list[Change]
    revoked: list[str]
    warnings: list[str]
    dry_run: bool


@transaction.atomic
def apply(contract: Contract, *, actor: str, dry_run: bool = False) -> ContractResult:
    """A dry run really applies the contract and then rolls back, so it cannot disagree with the real thing."""
    touched = lock_for(contract)
    live = Grant.objects.filter(revoked_at=None).values_list("cell__name", flat=True)
    before = set(live.all()) & set(touched)
    applied = apply_contract(contract, touched, actor=actor)
    revoked = sorted(before - set(live.all()))
    transaction.set_rollback(dry_run)
    return ContractResult(changes=applied.changes, revoked=revoked, warnings=applied.warnings, dry_run=dry_run)

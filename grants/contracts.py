"""Applying or staging a contract, and saying what that does and costs."""

from django.db import transaction
from pydantic import BaseModel

from certification.evidence.planning import plan_wanted
from certification.lifecycle.candidacies import new_successor
from certification.lifecycle.successors import new_judges, stage_contract
from grants.costs import Cost, Holding, cost_of, holdings
from grants.cut_overs import why_it_took_no_grant
from grants.estimates import Estimate, Rehearsal, estimate, rehearse
from judges.cells import contract_warnings
from judges.contracts.applying import apply_contract, lock_for
from judges.contracts.differences import Change
from judges.contracts.drafts import left_unstaged
from judges.contracts.schema import Contract
from judges.models import Identity

MOST_ESTIMATES = 20  # Each draws a whole sample, with the cells locked.


class Staged(BaseModel):
    cell: str
    fingerprint: str


class NotCutOver(BaseModel):
    cell: str
    successor: str  # The fingerprint of the one that was staged.
    why: str


class ContractResult(BaseModel):
    changes: list[Change] = []
    revoked: list[str] = []
    costs: list[Cost] = []
    warnings: list[str]
    dry_run: bool
    cut_over: list[str] = []  # The cells whose successor took over with a grant.
    not_cut_over: list[NotCutOver] = []  # Those that had a successor, and got a new judge without one.
    estimates: list[Estimate] = []  # In a dry run, for the first of the new judges that are not staged.
    unestimated: int = 0
    staged: list[Staged] = []
    replaced: list[Staged] = []  # The successors that staging withdrew.
    not_staged: list[str] = []  # What else the contract holds, which waits until it is applied.


def apply(contract: Contract, *, actor: str, dry_run: bool = False) -> ContractResult:
    """Apply a contract. A dry run really does so and then rolls back, so it cannot disagree with the real thing."""
    with transaction.atomic():
        touched = lock_for(contract)
        before = holdings(touched.values())
        applied = apply_contract(contract, touched, actor=actor)
        changed = [cell for _, cell in sorted(touched.items()) if cell.revision != before[cell.pk].revision]
        after = holdings(changed)
        pairs = [(before[cell.pk], after[cell.pk]) for cell in changed]
        result = ContractResult(changes=applied.changes, warnings=applied.warnings, dry_run=dry_run)
        _tell_effects(result, pairs)
        rehearsals = _draw_samples(result, pairs)
        transaction.set_rollback(dry_run)
    result.estimates = [estimate(one) for one in rehearsals]
    return result


def _tell_effects(result: ContractResult, pairs: list[tuple[Holding, Holding]]) -> None:
    for before, after in pairs:
        cell = after.candidacy.cell
        if after.grant:  # Any change revokes, so only a cut-over leaves one.
            result.cut_over.append(cell.name)
            if cell.needs_fingerprint:
                result.warnings.append(f"{cell.name}: Calls must carry the fingerprint {cell.identity.fingerprint}.")
            continue
        if before.successor and _is_new_judge(before, after):
            staged, why = before.successor.identity.fingerprint, why_it_took_no_grant(before.successor, after.candidacy)
            result.not_cut_over.append(NotCutOver(cell=cell.name, successor=staged, why=why))
        if (cost := cost_of(before, after)).losses or "fingerprint" in cost.needs:
            result.costs.append(cost)
    result.revoked = [cost.cell for cost in result.costs if cost.grant]


def _draw_samples(result: ContractResult, pairs: list[tuple[Holding, Holding]]) -> list[Rehearsal]:
    """Draw what each new judge must score, unless it was staged. A dry run draws only for its estimates."""
    unstaged = [
        (before, after)
        for before, after in pairs
        if _is_new_judge(before, after)
        and not after.candidacy.terms.retired
        and not (before.successor and before.successor.identity_id == after.candidacy.identity_id)
    ]
    if not result.dry_run:
        for _, after in unstaged:
            plan_wanted(after.candidacy)
        return []
    unstaged.sort(key=lambda pair: not pair[0].grant)
    result.unestimated = len(unstaged[MOST_ESTIMATES:])
    return [rehearse(old.candidacy, new.candidacy, had_grant=old.grant) for old, new in unstaged[:MOST_ESTIMATES]]


def _is_new_judge(before: Holding, after: Holding) -> bool:
    return before.candidacy.identity_id != after.candidacy.identity_id


@transaction.atomic
def stage(contract: Contract, *, actor: str, dry_run: bool = False) -> ContractResult:
    """Open a successor for each cell whose identity the contract would change."""
    touched = lock_for(contract)
    earlier = {cell.pk: cell.staged_identity_id for cell in touched.values()}
    if dry_run:  # The reply holds nothing of their samples, so none is drawn.
        successors = [
            new_successor(cell, identity, terms.model_dump(), "", staged_by=actor)
            for cell, identity, terms in new_judges(contract, touched)
        ]
    else:
        successors = stage_contract(contract, touched, actor=actor)
    successors.sort(key=lambda one: one.cell.name)
    ousted = Identity.objects.filter(
        pk__in=[was for one in successors if (was := earlier[one.cell_id]) and was != one.identity_id]
    )
    result = ContractResult(
        warnings=[f"{one.cell.name}: {warning}" for one in successors for warning in contract_warnings(one)],
        dry_run=dry_run,
        staged=[Staged(cell=one.cell.name, fingerprint=one.identity.fingerprint) for one in successors],
        replaced=[
            Staged(cell=cell, fingerprint=fingerprint)
            for cell, fingerprint in ousted.order_by("cell__name").values_list("cell__name", "fingerprint")
        ],
        not_staged=list(left_unstaged(contract, touched, staged={one.cell.name for one in successors})),
    )
    transaction.set_rollback(dry_run)
    return result

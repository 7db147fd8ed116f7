"""Applying or staging a contract, and saying what that does and costs."""

from collections.abc import Callable, Iterator

from django.db import transaction
from pydantic import BaseModel

from certification.lifecycle.samples import draw_samples
from certification.lifecycle.successors import as_if_staged, draw_for_successor, stage_successor
from certification.stats import load_libraries
from core.locks import rolled_back
from grants.costs import Cost, Holding, cost_of, holdings
from grants.cut_overs import why_it_took_no_grant
from grants.estimates import Estimate, estimate, rehearse
from judges.cells import contract_warnings
from judges.contracts.applying import apply_plan, lock_planned, stored_identity, update_cell
from judges.contracts.differences import Change
from judges.contracts.drafts import left_unstaged
from judges.contracts.parts import add_part, in_parts
from judges.contracts.planning import CellPlan, Plan, contracts_locked_after
from judges.contracts.schema import Contract
from judges.models import Cell, Identity

MOST_ESTIMATES = 20  # Each draws a whole sample.
CELLS_AT_ONCE = 5  # To a transaction, in a dry run or a staging.

Pair = tuple[Holding, Holding]  # A cell before and after.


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


def apply(
    contract: Contract, *, actor: str, dry_run: bool = False, check: Callable[[ContractResult], None] = lambda _: None
) -> ContractResult:
    """Apply a contract, unless `check` refuses its result.

    It is planned with nothing locked. Then only the cells that change are locked, and all change in one transaction.
    """
    if dry_run:
        return _dry_run(contract, actor)
    result, additions = _apply_first_part(contract, actor, check)
    for part in additions:
        add_part(part, actor=actor)
    return result


def _apply_first_part(
    contract: Contract, actor: str, check: Callable[[ContractResult], None]
) -> tuple[ContractResult, list[Contract]]:
    """The whole plan ends with this call. Kept longer, it would slow every garbage collection in the other parts."""

    def prepare() -> tuple[Plan, Plan, list[Contract]]:
        whole = _plan(contract)
        return whole, *in_parts(whole)

    with contracts_locked_after(prepare) as (_, (whole, first, additions)):
        locked = lock_planned(first.updated)
        before = holdings(locked.values())
        apply_plan(first, locked, actor=actor)
        pairs = _changed(locked, before)
        result = ContractResult(changes=whole.changes, warnings=whole.warnings, dry_run=False)
        _tell_effects(result, pairs)
        check(result)
    for _, after in filter(_needs_a_sample, pairs):
        draw_samples(after.candidacy.cell)
    return result, additions


def _plan(contract: Contract) -> Plan:
    if (plan := Plan(contract)).updated:
        load_libraries()
    return plan


def _dry_run(contract: Contract, actor: str) -> ContractResult:
    """Really change each cell and roll back, so as not to disagree with the real thing; but a few cells at a time."""

    def rehearse_all() -> tuple[Plan, ContractResult, list[Pair]]:
        plan, pairs = _plan(contract), []
        result = ContractResult(changes=plan.changes, warnings=plan.warnings, dry_run=True)
        for some in _few_at_a_time(plan.updated):
            with rolled_back():
                locked = lock_planned(some)
                before = holdings(locked.values())
                for planned in some:
                    update_cell(locked[planned.cell.name], planned, actor=actor)
                _tell_effects(result, changed := _changed(locked, before))
                pairs += changed
        return plan, result, pairs

    with contracts_locked_after(rehearse_all) as (_, (plan, result, pairs)):
        planned = {one.cell.pk: one for one in plan.updated}
    unstaged = sorted((before for before, _ in filter(_needs_a_sample, pairs)), key=lambda before: not before.grant)
    result.unestimated = len(unstaged[MOST_ESTIMATES:])
    result.estimates = [_estimate(one, planned[one.candidacy.cell_id]) for one in unstaged[:MOST_ESTIMATES]]
    return result


def _few_at_a_time(planned: list[CellPlan]) -> Iterator[list[CellPlan]]:
    by_name = sorted(planned, key=lambda one: one.cell.name)
    return (by_name[start : start + CELLS_AT_ONCE] for start in range(0, len(by_name), CELLS_AT_ONCE))


def _changed(locked: dict[str, Cell], before: dict[int, Holding]) -> list[Pair]:
    changed = [cell for _, cell in sorted(locked.items()) if cell.revision != before[cell.pk].revision]
    after = holdings(changed)
    return [(before[cell.pk], after[cell.pk]) for cell in changed]


def _estimate(before: Holding, planned: CellPlan) -> Estimate:
    successor = as_if_staged(planned.cell, planned.known_identity(), planned.terms)
    return estimate(rehearse(before.candidacy, successor, had_grant=before.grant))


def _tell_effects(result: ContractResult, pairs: list[Pair]) -> None:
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


def _needs_a_sample(pair: Pair) -> bool:
    """Say whether the cell has a new judge that was not staged."""
    before, after = pair
    was_staged = before.successor and before.successor.identity_id == after.candidacy.identity_id
    return _is_new_judge(before, after) and not after.candidacy.terms.retired and not was_staged


def _is_new_judge(before: Holding, after: Holding) -> bool:
    return before.candidacy.identity_id != after.candidacy.identity_id


def stage(contract: Contract, *, actor: str, dry_run: bool = False) -> ContractResult:
    """Open a successor for each cell whose identity the contract would change, and then draw their samples.

    Under its lock, a cell is passed over if a contract has meanwhile given it that very judge.
    """
    with contracts_locked_after(lambda: _plan(contract)) as (_, plan):
        new_judges = [one for one in plan.updated if one.is_new_judge and not one.spec.retired]
    result, staged = ContractResult(warnings=[], dry_run=dry_run), []
    for some in _few_at_a_time(new_judges):
        with transaction.atomic():
            locked = lock_planned(some)
            for planned in some:
                cell, identity = locked[planned.cell.name], stored_identity(planned)
                if identity == cell.identity:
                    continue
                _tell_staged(result, cell, identity, planned)
                if not dry_run:
                    staged.append(stage_successor(cell, identity, planned.terms, actor=actor))
            transaction.set_rollback(dry_run)
    for successor in staged:
        draw_for_successor(successor.cell, actor=actor)
    result.not_staged = list(left_unstaged(plan, staged={one.cell for one in result.staged}))
    return result


def _tell_staged(result: ContractResult, cell: Cell, identity: Identity, planned: CellPlan) -> None:
    result.staged.append(Staged(cell=cell.name, fingerprint=identity.fingerprint))
    result.warnings += [f"{cell.name}: {warning}" for warning in contract_warnings(planned)]
    if cell.staged_identity and cell.staged_identity != identity:
        result.replaced.append(Staged(cell=cell.name, fingerprint=cell.staged_identity.fingerprint))

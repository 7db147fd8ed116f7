"""What applying or staging a contract did, and what to run next, as lines for a terminal."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from certification.lifecycle.candidacies import successor_of
from certification.rules.gate import State
from core.canonical import compact
from core.prose import count, shorten
from grants.contracts import ContractResult
from grants.estimates import SUPPOSING
from judges.cells import find_cell
from judges.contracts.differences import Difference

DRY_RUN = "Dry run: nothing was changed."
WIDTH, LEAD_IN = 80, 20


def applied_lines(result: ContractResult, file: Path) -> Iterator[str]:
    dry, path = result.dry_run, shlex.quote(str(file))
    for change in result.changes:
        yield f"{change.action} {change.kind} {change.name}"
        yield from map(difference_line, change.differences)
    yield from (f"warning: {warning}" for warning in result.warnings)
    for cell in result.cut_over:
        yield f"{cell} {'would cut' if dry else 'has cut'} over to its successor, with no gap in its grant."
    for held in result.not_cut_over:
        yield f"{held.cell} {'would' if dry else 'did'} not cut over. {held.why}"
    yield from (f"{'would revoke' if dry else 'revoked'} the grant of {cell}" for cell in result.revoked)
    for cost in result.costs:
        yield f"{cost.cell} {'would lose' if dry else 'has lost'} {cost.lost}."
        yield from (f"  It needs {step}." for step in cost.next_steps)
    yield from _estimate_lines(result, path)
    if not dry and any("scoring" in cost.needs for cost in result.costs):
        yield f"Next, run: judgecert-client score {path}"
    if not result.changes:
        yield "No changes."
    elif dry:
        yield DRY_RUN


def difference_line(one: Difference) -> str:
    """Show both values from just before they part, or an edit late in a long prompt would be cut off."""
    before, after = compact(one.before), compact(one.after)
    shared = next((at for at, (old, new) in enumerate(zip(before, after, strict=False)) if old != new), 0)
    start = max(0, shared - LEAD_IN) if max(len(before), len(after)) > WIDTH else 0
    before, after = (shorten("…" * bool(start) + text[start:], WIDTH) for text in (before, after))
    return f"  {one.path}: {before} -> {after}"


def _estimate_lines(result: ContractResult, path: str) -> Iterator[str]:
    for one in result.estimates:
        yield f"Certifying the new judge of {one.cell} should take:"
        yield f"  staged:   {one.staged.summary}"
        yield f"  unstaged: {one.unstaged.summary}"
        if one.rows_left_off:
            yield f"  The bridge leaves off {count(one.rows_left_off, 'old label')}, for want of unused traffic."
    if result.unestimated:
        yield f"No estimate was made for {count(result.unestimated, 'more cell')}."
    if result.estimates:
        yield SUPPOSING
        yield f"To stage it, run: judgecert apply {path} --stage"


def staged_lines(result: ContractResult, file: Path) -> Iterator[str]:
    dry, path = result.dry_run, shlex.quote(str(file))
    for one in result.replaced:
        yield (
            f"{'would withdraw' if dry else 'withdrew'} the earlier successor of {one.cell}, {one.fingerprint[:12]}. "
            "Its work is kept, in case it is staged again."
        )
    successors = [] if dry else [successor_of(find_cell(one.cell)) for one in result.staged]
    steps = {one.cell.name: one.next_step for one in successors if one}
    for one in result.staged:
        yield f"{'would stage' if dry else 'staged'} a successor for {one.cell}, {one.fingerprint}"
        yield from [f"  {steps[one.cell]}"] if one.cell in steps else []
    if not result.staged:
        yield f"Nothing {'would be' if dry else 'was'} staged: the contract changes no cell's judge, rubric or scope."
    yield from (f"not staged, and waiting until the contract is applied: {what}" for what in result.not_staged)
    yield from (f"warning: {warning}" for warning in result.warnings)
    if dry:
        yield DRY_RUN
    elif any(one and one.report["wanted"] for one in successors):
        yield f"No cell has changed. Next, run: judgecert-client score {path}"
        yield f"Follow it with `judgecert status`. Once it is signed, cut over with: judgecert apply {path}"
    elif successors and all(one and one.state == State.CERTIFIED for one in successors):
        yield f"No cell has changed. To cut over, run: judgecert apply {path}"
    elif successors:
        yield "No cell has changed. Follow it with `judgecert status`."

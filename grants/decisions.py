"""Whether a judged response is retried or delivered. It is never blocked."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel

from core import limits, sql
from core.accounts.tokens import ANYWHERE, TokenScope
from core.commits import in_a_shared_transaction
from core.errors import Refusal
from core.ledger.writing import SYSTEM
from grants.monitoring.sampling import is_dated_under_a_grant
from grants.reasons import Facts, Reason, reasons_for_draft
from grants.retries import retries_left
from grants.status import grant_status
from judges.calls.ingest import read_calls, record_calls
from judges.calls.receipts import Batch, Notice, Rejection
from judges.calls.warnings import add_warnings
from judges.models import Call

Action = Literal["retry", "deliver"]

SAME_FOR_A_DRAFT = ("id", "retry_of", "mode", "output", "url", "absence", "picked")
STALE = (
    "No retry: the call's `at` is before the grant, or over an hour ago, so monitoring would take it for a backfill. "
    "Give the time at which the judge ran, with its zone, or leave `at` out."
)
COUNT = """
    INSERT INTO grants_decisioncount (cell_id, on_retry, reason, times) VALUES (%s, %s, %s, 1)
    ON CONFLICT (cell_id, on_retry, reason) DO UPDATE SET times = grants_decisioncount.times + 1
"""


class CellDecision(BaseModel):
    cell: str
    action: Action
    reason: str
    flagged: list[str]
    critique: str | None  # Only with a retry, so that there is nothing to reflect on without a grant.
    retries_left: int  # Counting the one that this reply allows.
    grant_id: int | None  # The grant that covers this call. Without one, its scores must not choose among drafts.


class Decision(CellDecision):
    warnings: list[Notice]


class DraftDecision(BaseModel):
    action: Action
    reason: str
    decisions: list[CellDecision]  # In the order of the calls, less any that were rejected.
    rejected: list[Rejection]
    warnings: list[Notice]


class Judged:
    """A recorded call, read against its cell's grant."""

    def __init__(self, batch: Batch, index: int, reported: dict[str, Any]) -> None:
        self.cell = batch.cells[reported["cell"]]
        self.call = call = batch.new.get(index) or Call.objects.get(pk=batch.duplicates[index])
        identity, grant = self.cell.identity, grant_status(self.cell.name)
        matches, live = call.identity_id == identity.pk, call.mode == "live"
        self.counted = index in batch.new and live
        if matches and live and grant.granted and reported.get("at") and not self._is_monitored():
            live = False
            batch.warn(self.cell.name, "stale_call", STALE)
        self.grant = grant if matches and live and grant.granted else None
        # Another judge's scores earn nothing, but the producer may still want to escalate on them.
        scores = call.scores if matches or "error" in call.judge_text else identity.read(reported["scores"])
        self.flagged = identity.flagged(scores)
        cleared = scores.keys() - self.flagged if self.grant else set()
        needing_data = {one.name for one in identity.dimensions if one.requires_confirmation}
        self.facts = Facts(
            matches=matches,
            live=live,
            granted=grant.granted,
            flagged=bool(self.flagged),
            needs_data=not needing_data.isdisjoint(self.flagged),
            may_need_data=bool(needing_data - cleared),
            absence=call.metadata.get("absence"),
            critique=call.judge_text.get("critique", ""),
        )

    def _is_monitored(self) -> bool:
        return not self.call.backfill and is_dated_under_a_grant(self.cell, self.call.at)

    def decision(self, reason: Reason, left: int) -> CellDecision:
        return CellDecision(
            cell=self.cell.name,
            action=_action(reason),
            reason=reason,
            flagged=self.flagged,
            critique=self.facts.critique if reason == "flagged" else None,
            retries_left=left if self.grant else 0,
            grant_id=self.grant.grant_id if self.grant else None,
        )


class Decided(NamedTuple):
    batch: Batch
    reason: Reason
    decisions: list[CellDecision]


def decide(reported: Any, token_scope: TokenScope = ANYWHERE, *, actor: str = SYSTEM) -> Decision:
    """Record a draft's only call, and decide."""
    batch, _, decisions = _decide([reported], token_scope, actor)
    if batch.refusals:
        raise batch.refusals[0]
    return Decision(**vars(decisions[0]), warnings=batch.warnings())


def decide_draft(reported: Sequence[Any], token_scope: TokenScope = ANYWHERE, *, actor: str = SYSTEM) -> DraftDecision:
    """Record a draft's calls, and decide them together. A rejected call stops the retry, but the others are kept."""
    _require_one_draft(reported)
    batch, reason, decisions = _decide(reported, token_scope, actor)
    return DraftDecision(
        action=_action(reason),
        reason=reason,
        decisions=decisions,
        rejected=batch.rejections(),
        warnings=batch.warnings(),
    )


def _decide(reported: Sequence[Any], token_scope: TokenScope, actor: str) -> Decided:
    incoming = read_calls(reported, token_scope)
    if not incoming.by_cell:
        return Decided(Batch(refusals=incoming.refusals), "refused", [])
    return in_a_shared_transaction(lambda: _decide_recorded(reported, record_calls(incoming, actor=actor)))


def _decide_recorded(reported: Sequence[Any], batch: Batch) -> Decided:
    """Decide under the locks that recording the calls took, so that no revocation can slip between."""
    add_warnings(batch)
    calls = [Judged(batch, index, one) for index, one in enumerate(reported) if index not in batch.refusals]
    left = 0
    # The lowest cap holds, since every granted judge's scores choose among all the drafts.
    if caps := [one.grant.max_retries for one in calls if one.grant]:
        left = retries_left(calls[0].call.retry_of, surface_id=calls[0].cell.surface_id, cap=min(caps))
    reason, reasons = reasons_for_draft([one.facts for one in calls], left=left, refused=bool(batch.refusals))
    decisions = []
    for one, its_reason in zip(calls, reasons, strict=True):
        decisions.append(one.decision(its_reason, left))
        if one.counted:
            sql.write(COUNT, [one.cell.pk, bool(one.call.retry_of), its_reason])
    return Decided(batch, reason, decisions)


def _action(reason: Reason) -> Action:
    return "retry" if reason == "flagged" else "deliver"


def _require_one_draft(reported: Sequence[Any]) -> None:
    def refuse(why: str) -> Refusal:
        return Refusal("not_one_draft", f"{why} None was recorded; `POST /calls` takes any calls.")

    if not 1 <= len(reported) <= limits.DRAFT_CALLS or not all(isinstance(one, dict) for one in reported):
        raise refuse(f"Give from 1 to {limits.DRAFT_CALLS} calls, each an object.")
    cells = [str(one.get("cell")) for one in reported]
    if len(set(cells)) < len(cells) or len({cell.rpartition("/")[2] for cell in cells}) > 1:
        raise refuse("A draft's calls must be on different cells of one surface.")
    for name in SAME_FOR_A_DRAFT:
        if any(one.get(name) != reported[0].get(name) for one in reported):
            raise refuse(f"A draft's calls must all have the same `{name}`.")

"""Whether a judged response is retried or delivered. It is never blocked."""

from typing import Any, Literal

from django.db import transaction
from pydantic import BaseModel

from core import sql
from core.accounts.tokens import ANYWHERE, TokenScope
from core.ledger.writing import SYSTEM
from grants.retries import retries_left
from grants.status import grant_status
from judges.calls.ingest import ingest
from judges.calls.receipts import Notice
from judges.models import Call

Reason = Literal[
    "identity_mismatch",
    "not_live",
    "not_granted",
    "passed",
    "honest_absence",
    "absence_unstated",
    "no_critique",
    "retries_exhausted",
    "flagged",
]

COUNT = """
    INSERT INTO grants_decisioncount (cell_id, on_retry, reason, times) VALUES (%s, %s, %s, 1)
    ON CONFLICT (cell_id, on_retry, reason) DO UPDATE SET times = grants_decisioncount.times + 1
"""


class Decision(BaseModel):
    action: Literal["retry", "deliver"]
    reason: str
    flagged: list[str]
    critique: str | None  # Only with a retry, so that there is nothing to reflect on without a grant.
    retries_left: int  # Counting the one that this reply allows.
    warnings: list[Notice]


def reason_for(
    *,
    matches: bool,
    live: bool,
    granted: bool,
    flagged: bool,
    needs_data: bool,
    absence: bool | None,
    critique: str,
    left: int,
) -> Reason:
    """`needs_data` is whether a flagged dimension requires confirmation: a retry there could only invent."""
    reasons: dict[Reason, bool] = {
        "identity_mismatch": not matches,
        "not_live": not live,  # Only live calls are monitored.
        "not_granted": not granted,
        "passed": not flagged,
        "honest_absence": needs_data and absence is True,
        "absence_unstated": needs_data and absence is None,
        "no_critique": not critique.strip(),
        "retries_exhausted": left <= 0,
    }
    return next((reason for reason, applies in reasons.items() if applies), "flagged")


@transaction.atomic
def decide(reported: Any, token_scope: TokenScope = ANYWHERE, *, actor: str = SYSTEM) -> Decision:
    """The grant is read under the lock that recording the call took, so no revocation can slip between."""
    batch = ingest([reported], token_scope, actor=actor)
    if batch.refusals:
        raise batch.refusals[0]
    [cell] = batch.cells.values()
    call = batch.new.get(0) or Call.objects.get(pk=batch.duplicates[0])
    identity, grant = cell.identity, grant_status(cell.name)

    matches, live = call.identity_id == identity.pk, call.mode == "live"
    # Another judge's scores earn nothing, but the producer may still want to escalate on them.
    flagged = identity.flagged(
        call.scores if matches or "error" in call.judge_text else identity.read(reported["scores"])
    )
    left = retries_left(call.retry_of, surface_id=cell.surface_id, cap=grant.max_retries) if matches and live else 0
    reason = reason_for(
        matches=matches,
        live=live,
        granted=grant.granted,
        flagged=bool(flagged),
        needs_data=any(d.requires_confirmation and d.name in flagged for d in identity.dimensions),
        absence=call.metadata.get("absence"),
        critique=call.judge_text.get("critique", ""),
        left=left,
    )
    if batch.new and live:
        sql.run(COUNT, [cell.pk, bool(call.retry_of), reason])
    return Decision(
        action="retry" if reason == "flagged" else "deliver",
        reason=reason,
        flagged=flagged,
        critique=call.judge_text["critique"] if reason == "flagged" else None,
        retries_left=left,
        warnings=batch.receipt().warnings,
    )

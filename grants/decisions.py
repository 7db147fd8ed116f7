"""Whether a judged response is retried or delivered. It is never blocked."""

from typing import Any, Literal

from django.db import transaction
from pydantic import BaseModel

from core import sql
from core.accounts.tokens import ANYWHERE, TokenScope
from core.ledger.writing import SYSTEM
from grants.status import grant_status
from judges.calls.ingest import ingest
from judges.calls.receipts import Notice
from judges.calls.storage import NewCall
from judges.models import Call, Cell

Reason = Literal[
    "identity_mismatch",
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
    *, matches: bool, granted: bool, flagged: bool, needs_data: bool, absence: bool | None, critique: str, left: int
) -> Reason:
    """`needs_data` is whether a flagged dimension requires confirmation: a retry there could only invent."""
    reasons: dict[Reason, bool] = {
        "identity_mismatch": not matches,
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

    matches = call.identity_id == identity.pk
    # Another judge's scores earn nothing, but the producer may still want to escalate on them.
    flagged = identity.flagged(
        call.scores if matches or "error" in call.judge_text else identity.read(reported["scores"])
    )
    left = retries_left(call, cell, grant.max_retries) if matches else 0
    reason = reason_for(
        matches=matches,
        granted=grant.granted,
        flagged=bool(flagged),
        needs_data=any(d.requires_confirmation and d.name in flagged for d in identity.dimensions),
        absence=call.metadata.get("absence"),
        critique=call.judge_text.get("critique", ""),
        left=left,
    )
    if batch.new and call.mode == "live":
        sql.run(COUNT, [cell.pk, bool(call.retry_of), reason])
    return Decision(
        action="retry" if reason == "flagged" else "deliver",
        reason=reason,
        flagged=flagged,
        critique=call.judge_text["critique"] if reason == "flagged" else None,
        retries_left=left,
        warnings=batch.receipt().warnings,
    )


def retries_left(call: Call | NewCall, cell: Cell, cap: int) -> int:
    """Count back along `retry_of` over the whole surface. An id that is unknown leaves none."""
    earlier, left = {call.retry_of} - {""}, cap
    while earlier and left:
        found = Call.objects.filter(given_id__in=earlier, cell__surface=cell.surface_id)
        links = list(found.values_list("given_id", "retry_of"))
        if {given_id for given_id, _ in links} != earlier:
            return 0
        earlier, left = {retry_of for _, retry_of in links} - {""}, left - 1
    return left

"""Why a judged draft is retried or delivered, as plain rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Reason = Literal[
    "identity_mismatch",
    "not_live",
    "not_granted",
    "passed",
    "honest_absence",
    "absence_unstated",
    "no_critique",
    "retries_exhausted",
    "refused",
    "flagged",
]

# A draft's reason is the first of these that any of its cells gives. So it has `passed` only if they all do.
PRECEDENCE: tuple[Reason, ...] = (
    "honest_absence",
    "absence_unstated",
    "flagged",
    "retries_exhausted",
    "no_critique",
    "identity_mismatch",
    "not_live",
    "not_granted",
    "passed",
)


@dataclass(frozen=True, kw_only=True)
class Facts:
    """What is known of one cell's call on a draft."""

    matches: bool
    live: bool
    granted: bool
    flagged: bool
    needs_data: bool  # A flagged dimension requires confirmation: a retry there could only invent.
    may_need_data: bool  # One that requires it was not passed by a granted judge.
    absence: bool | None
    critique: str


def reason_for(call: Facts, *, left: int) -> Reason:
    """Give the reason that one cell would give by itself."""
    reasons: dict[Reason, bool] = {
        "identity_mismatch": not call.matches,
        "not_live": not call.live,  # Only live calls are monitored.
        "not_granted": not call.granted,
        "passed": not call.flagged,
        "honest_absence": call.needs_data and call.absence is True,
        "absence_unstated": call.needs_data and call.absence is None,
        "no_critique": not call.critique.strip(),
        "retries_exhausted": left <= 0,
    }
    return next((reason for reason, applies in reasons.items() if applies), "flagged")


def reasons_for_draft(calls: Sequence[Facts], *, left: int, refused: bool) -> tuple[Reason, list[Reason]]:
    """Give the draft's reason and each cell's. A cell that would retry gives way if the draft is delivered.

    The scores of a cell with no grant play no part: its pass cannot clear an absence, nor its flag stop a retry.
    """
    own = [reason_for(call, left=left) for call in calls]
    reason = "refused" if refused else min(own, key=PRECEDENCE.index)
    if reason == "flagged" and any(call.absence and call.may_need_data for call in calls):
        reason = "honest_absence"
    return reason, [reason if one == "flagged" else one for one in own]

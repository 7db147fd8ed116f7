"""Reading the server's replies. Only one that is exactly as expected can allow a retry."""

from dataclasses import dataclass, field
from typing import Any

from judgecert_client.connection import ServerError

NO_DECISION = "no_decision"
# Every release of the server gives these only for a live call from the granted judge.
UNDER_A_GRANT = ("passed", "honest_absence", "absence_unstated", "no_critique", "retries_exhausted", "flagged")


@dataclass(frozen=True)
class Decision:
    reason: str
    critique: str | None = None  # Set only where a retry is allowed.
    grant_id: int | None = None  # Older servers name none.

    @property
    def granted(self) -> bool:
        return self.reason in UNDER_A_GRANT


@dataclass(frozen=True)
class Grant:
    granted: bool = False
    status: str = "unknown"
    reason: str = NO_DECISION
    max_retries: int = 0
    id: int | None = field(default=None, compare=False)  # Only while granted, and not from an older server.


@dataclass(frozen=True)
class Receipt:
    rejected: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    mismatch: str | None = None  # The warning, if any, that calls were taken for another judge's.


def read_decision(reply: Any) -> Decision:
    match reply:
        case {"action": "deliver", "reason": str(reason)}:
            return Decision(reason, grant_id=_grant_id(reply))
        case {
            "action": "retry",
            "reason": "flagged",
            "flagged": [_, *_],
            "critique": str(critique),
            "retries_left": int(left),
        } if critique.strip() and left > 0:
            return Decision("flagged", critique, _grant_id(reply))
    raise malformed("a decision")


def read_draft_decision(reply: dict[str, Any], cells: list[str]) -> list[Decision]:
    """Read each cell's decision. If the server rejected any call, nothing is decided."""
    match reply:
        case {"action": "deliver", "rejected": [_, *_]}:
            return [Decision(NO_DECISION)] * len(cells)
        case {"action": str(action), "decisions": list(replies), "rejected": []}:
            decisions = [read_decision(one) for one in replies]
            expected = "retry" if any(decision.critique for decision in decisions) else "deliver"
            if action == expected and [one.get("cell") for one in replies] == cells:
                return decisions
    raise malformed("a decision on these calls")


def _grant_id(reply: dict[str, Any]) -> int | None:
    given = reply.get("grant_id")
    return given if type(given) is int else None


def read_grant(reply: dict[str, Any]) -> Grant:
    match reply:
        case {"granted": bool(granted), "status": str(status), "reason": str(reason), "max_retries": int(retries)}:
            granted = granted and status == "active"
            return Grant(granted, status, reason, retries if granted else 0, _grant_id(reply) if granted else None)
    raise malformed("a grant's status")


def read_receipt(reply: dict[str, Any], calls: int) -> Receipt:
    match reply:
        case {"accepted": int(accepted), "duplicates": int(duplicates), "rejected": list(rejected)} if (
            accepted + duplicates + len(rejected) == calls
        ):
            warnings = reply.get("warnings")
            return Receipt(details(rejected), details(warnings), _mismatch(warnings))
    raise malformed("a receipt for these calls")


def _mismatch(warnings: Any) -> str | None:
    for warning in warnings if isinstance(warnings, list) else ():
        match warning:
            case {"code": "identity_mismatch", "detail": str(detail)}:
                return detail
    return None


def details(notices: Any) -> tuple[str, ...]:
    if not isinstance(notices, list):
        return ()
    return tuple(str(notice.get("detail") if isinstance(notice, dict) else notice) for notice in notices)


def malformed(expected: str) -> ServerError:
    return ServerError(f"The server's reply is not {expected}.")

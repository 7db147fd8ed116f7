"""Reading the server's replies. Only one that is exactly as expected can allow a retry."""

from dataclasses import dataclass
from typing import Any

from judgecert_client.connection import ServerError

NO_DECISION = "no_decision"


@dataclass(frozen=True)
class Decision:
    reason: str
    critique: str | None = None  # Set only where a retry is allowed.


@dataclass(frozen=True)
class Grant:
    granted: bool = False
    status: str = "unknown"
    reason: str = NO_DECISION
    max_retries: int = 0


@dataclass(frozen=True)
class Receipt:
    rejected: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    mismatch: str | None = None  # The warning, if any, that calls were taken for another judge's.


def read_decision(reply: dict[str, Any]) -> Decision:
    match reply:
        case {"action": "deliver", "reason": str(reason)}:
            return Decision(reason)
        case {
            "action": "retry",
            "reason": "flagged",
            "flagged": [_, *_],
            "critique": str(critique),
            "retries_left": int(left),
        } if critique.strip() and left > 0:
            return Decision("flagged", critique)
    raise malformed("a decision")


def read_grant(reply: dict[str, Any]) -> Grant:
    match reply:
        case {"granted": bool(granted), "status": str(status), "reason": str(reason), "max_retries": int(retries)}:
            granted = granted and status == "active"
            return Grant(granted, status, reason, retries if granted else 0)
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

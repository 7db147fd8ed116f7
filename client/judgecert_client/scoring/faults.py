"""What a judge's exception means. Vendors' errors are known by the attributes that they share."""

from collections.abc import Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple

import httpx

from judgecert_client.connection import is_passing, retry_after
from judgecert_client.contracts import ContractError

ABOUT_THE_REQUEST = (400, 413, 422)
PARSERS_ERRORS = ("JSONDecodeError", "ValidationError")
KEPT_CHARACTERS = 300


class Outage(Exception):
    """Scoring stopped because the judge gives no verdicts. Those that it gave are kept."""


class NoAnswer(ConnectionError):
    """Something replied, and it was not the model."""


class Kind(Enum):
    PASSING = auto()  # A rate limit or an outage: worth waiting for.
    ITS_OWN = auto()  # About this one response: the vendor will not take it, or its reply could not be parsed.
    LASTING = auto()  # A wrong key, address or contract: no other response would fare better.
    UNKNOWN = auto()


class Fault(NamedTuple):
    kind: Kind
    text: str
    retry_after: float | None = None


def diagnose(error: Exception) -> Fault:
    text = f"{type(error).__name__}: {error}"[:KEPT_CHARACTERS]
    for link in _chain(error):
        if isinstance(link, ContractError):
            return Fault(Kind.LASTING, text)
        reply = getattr(link, "response", None)
        if status := _status(link) or _status(reply):
            if (said := complaint_in(reply)) not in str(error):
                text = f"{text} {said}"
            if is_passing(status) and not _is_out_of_quota(reply):
                return Fault(Kind.PASSING, text, retry_after(getattr(link, "headers", getattr(reply, "headers", None))))
            return Fault(Kind.ITS_OWN if status in ABOUT_THE_REQUEST else Kind.LASTING, text)
        if isinstance(link, httpx.TransportError | ConnectionError | TimeoutError):
            return Fault(Kind.PASSING, text)
    # The model may have answered, and asking until the answer parses would flatter it.
    unparsed = any(type(link).__name__ in PARSERS_ERRORS for link in _chain(error))
    return Fault(Kind.ITS_OWN if unparsed else Kind.UNKNOWN, text)


def _chain(error: BaseException | None) -> Iterator[BaseException]:
    seen = set()
    while error is not None and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def _status(holder: Any) -> int | None:
    found = (getattr(holder, name, None) for name in ("status_code", "status", "code"))
    return next((status for status in found if isinstance(status, int) and 300 <= status < 600), None)


def complaint_in(reply: Any) -> str:
    """Return what an HTTP reply says is wrong. That of a 401 is left out, since it may quote the key."""
    with suppress(Exception):  # It is any library's reply, or none.
        if _status(reply) != httpx.codes.UNAUTHORIZED:
            is_text = reply.headers.get("Content-Type", "").startswith("text/plain")
            return complaint(reply.text if is_text else reply.json())
    return ""


def complaint(document: Any) -> str:
    """Find the message in any of the shapes that servers give their errors."""
    match document:
        case str(message):
            return " ".join(message.split())[:KEPT_CHARACTERS].strip()
        case {"error": inner} if inner:
            return complaint(inner)
        case {"message": inner} | {"detail": inner} | {"msg": inner} | [inner, *_]:
            return complaint(inner)
    return ""


def _is_out_of_quota(reply: Any) -> bool:
    with suppress(Exception):
        return bool(reply.json()["error"]["code"] == "insufficient_quota")
    return False

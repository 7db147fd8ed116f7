"""Signing and posting one webhook, and reading what its receiver asks for."""

from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.http import parse_http_date_safe

from grants.models import Delivery

TIMEOUT_SECONDS = 5
LONGEST_PAUSE_SECONDS = 86_400


@dataclass(frozen=True)
class Reply:
    status: int = 0
    pause: timedelta = timedelta(0)  # What its Retry-After asks for.
    error: str = ""  # Why there is no status.

    @property
    def is_taken(self) -> bool:
        return 200 <= self.status < 300

    def __str__(self) -> str:
        return self.error or f"status {self.status}"


def post(delivery: Delivery) -> Reply:
    import httpx
    from standardwebhooks import Webhook

    now, message_id = timezone.now(), f"msg_{delivery.message_id.hex}"
    signatures = [Webhook(one).sign(message_id, now, delivery.body) for one in settings.WEBHOOK_SECRETS[delivery.url]]
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }
    try:
        # Streamed and never read, and no redirect is followed: only the status and the headers matter.
        with httpx.stream(
            "POST", delivery.url, content=delivery.body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as reply:
            return Reply(reply.status_code, _pause(reply.headers.get("Retry-After", "")))
    except httpx.HTTPError as error:
        return Reply(error=f"{type(error).__name__}: {error}")


def _pause(retry_after: str) -> timedelta:
    """Read seconds or a date. Anything else asks for no pause."""
    if retry_after.isdecimal():
        seconds = float(retry_after)
    else:
        seconds = (parse_http_date_safe(retry_after) or 0) - timezone.now().timestamp()
    return timedelta(seconds=min(max(seconds, 0), LONGEST_PAUSE_SECONDS))

"""Standard Webhooks, from an outbox that is written in the transaction of each event."""

import logging
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from certification.models import Candidacy
from certification.rules.gate import State
from core import jobs
from core.canonical import compact, timestamp
from grants.models import Delivery
from judges.models import Cell

log = logging.getLogger(__name__)

DELIVER = "deliver"
TIMEOUT_SECONDS = 5
WAITS = [timedelta(seconds=seconds) for seconds in (5, 60, 300, 1800, 7200, 18_000, 36_000, 86_400)]
WAITED_FOR = {
    State.AWAITING_SOAK_APPROVAL: "approver",
    State.REVIEWING: "reviewer",
    State.AWAITING_CONFIRMATION: "approver",
}


def announce(event: str, **data: Any) -> None:
    body = compact({"type": event, "timestamp": timestamp(timezone.now()), "data": data})
    deliveries = Delivery.objects.bulk_create(Delivery(url=url, body=body) for url in settings.WEBHOOK_URLS)
    jobs.schedule(DELIVER, [delivery.pk for delivery in deliveries])


def on_state_changed(*, cell: Cell, candidacy: Candidacy, **_: object) -> None:
    awaits_cut_over = candidacy.staged and candidacy.state == State.CERTIFIED
    if role := "operator" if awaits_cut_over else WAITED_FOR.get(State(candidacy.state)):
        page = settings.SITE_URL + cell.get_absolute_url() + ("#successor" if candidacy.staged else "")
        whose = {"successor": True} if candidacy.staged else {}
        announce("cell.waiting", cell=cell.name, role=role, next_step=candidacy.next_step, url=page, **whose)


def on_dispute_opened(*, dispute_id: int, **_: object) -> None:
    announce("dispute.waiting", dispute=dispute_id, role="approver", url=f"{settings.SITE_URL}/disputes")


def deliver(delivery_id: int) -> datetime | None:
    """Returns when to try again, if the receiver did not take it. One that is given up on stays in the outbox."""
    delivery = Delivery.objects.filter(pk=delivery_id).first()
    if delivery is None:
        return None
    # An address that has been taken out of the configuration is not called again.
    if delivery.url not in settings.WEBHOOK_URLS or (failure := _post(delivery)) is None:
        delivery.delete()
        return None
    delivery.attempts += 1
    delivery.save(update_fields=["attempts"])
    log.warning("Webhook %s failed on attempt %d: %s", delivery.message_id, delivery.attempts, failure)
    return timezone.now() + WAITS[delivery.attempts - 1] if delivery.attempts <= len(WAITS) else None


def _post(delivery: Delivery) -> str | None:
    import httpx
    from standardwebhooks import Webhook

    now, message_id = timezone.now(), f"msg_{delivery.message_id.hex}"
    headers = {
        "content-type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(settings.WEBHOOK_SECRET).sign(message_id, now, delivery.body),
    }
    try:
        # Streamed and never read, and no redirect is followed: only the status matters.
        with httpx.stream(
            "POST", delivery.url, content=delivery.body, headers=headers, timeout=TIMEOUT_SECONDS
        ) as reply:
            return None if reply.is_success else f"status {reply.status_code}"
    except httpx.HTTPError as error:
        return type(error).__name__

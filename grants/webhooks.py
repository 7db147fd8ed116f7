"""Standard Webhooks, from an outbox that is written in the transaction of each event."""

import logging
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from certification.models import Candidacy
from certification.rules.gate import State
from core import jobs
from core.canonical import compact, timestamp
from grants.models import Delivery, Endpoint
from grants.posting import Reply, post
from judges.models import Cell

log = logging.getLogger(__name__)

DELIVER = "deliver"
WAITS = [timedelta(seconds=seconds) for seconds in (5, 60, 300, 1800, 7200, 18_000, 36_000, 86_400)]
WAITED_FOR = {
    State.AWAITING_SOAK_APPROVAL: "approver",
    State.REVIEWING: "reviewer",
    State.AWAITING_CONFIRMATION: "approver",
}


def announce(event: str, **data: Any) -> None:
    body = _body(event, data)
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
    endpoint = Endpoint.objects.filter(url=delivery.url).first() or Endpoint()
    # An address that has been taken out of the configuration is not called again.
    if delivery.url not in settings.WEBHOOK_URLS or endpoint.gone_at:
        delivery.delete()
        return None
    if endpoint.paused_until and endpoint.paused_until > timezone.now():
        return endpoint.paused_until
    if (reply := post(delivery)).is_taken:
        delivery.delete()
        return None
    return _after_refusal(delivery, reply)


def ping(url: str) -> Reply:
    """Send an event that means nothing. A receiver that takes it is back in service, and gets what it still lacks."""
    reply = post(Delivery(url=url, body=_body("ping", {})))
    if reply.is_taken:
        with transaction.atomic():
            Endpoint.objects.filter(url=url).delete()
            jobs.schedule(DELIVER, Delivery.objects.filter(url=url).values_list("pk", flat=True))
    return reply


def gone_endpoints() -> QuerySet[Endpoint]:
    return Endpoint.objects.filter(url__in=settings.WEBHOOK_URLS).exclude(gone_at=None)


def endpoint_name(url: str) -> str:
    """Name an address without its path or password, which are often secrets."""
    return f"Endpoint {settings.WEBHOOK_URLS.index(url) + 1} ({urlsplit(url).hostname})"


def _after_refusal(delivery: Delivery, reply: Reply) -> datetime | None:
    name, now = endpoint_name(delivery.url), timezone.now()
    if reply.status == HTTPStatus.GONE:
        log.error("%s answered 410, so it gets no more webhooks until it takes `judgecert ping-webhooks`", name)
        Endpoint.objects.update_or_create(url=delivery.url, defaults={"gone_at": now})
        Delivery.objects.filter(url=delivery.url).delete()
        return None
    delivery.attempts += 1
    Delivery.objects.filter(pk=delivery.pk).update(attempts=delivery.attempts)
    log.warning("%s did not take webhook %s on attempt %d: %s", name, delivery.message_id, delivery.attempts, reply)
    if reply.pause:
        Endpoint.objects.update_or_create(url=delivery.url, defaults={"paused_until": now + reply.pause})
    return now + max(WAITS[delivery.attempts - 1], reply.pause) if delivery.attempts <= len(WAITS) else None


def _body(event: str, data: dict[str, Any]) -> str:
    return compact({"type": event, "timestamp": timestamp(timezone.now()), "data": data})

import json
from datetime import timedelta

from django.test import Client

from core.models import LedgerEntry
from grants.models import Delivery
from tests.support.contracts import call

DAY = timedelta(days=1)


def retries(count, start, **fields):
    return [call(n, retry_of="call-1", **fields) for n in range(start, start + count)]


def next_day(api, clock):
    clock.shift(DAY)
    api.wait()


def kinds():
    return list(LedgerEntry.objects.filter(kind__startswith="grant.").order_by("seq").values_list("kind", flat=True))


def recorded(kind):
    return [json.loads(entry.text)["data"] for entry in LedgerEntry.objects.filter(kind=kind).order_by("seq")]


def metric(api, series):
    text = Client().get("/metrics", headers={"Authorization": f"Bearer {api.token('aud')}"}).text
    return float(text.split(f"\njudgecert_{series} ")[1].split()[0])


def sent(event):
    """The data of the webhooks of one type that wait in the outbox."""
    bodies = (json.loads(delivery.body) for delivery in Delivery.objects.order_by("id"))
    return [body["data"] for body in bodies if body["type"] == event]

import json
from datetime import timedelta

from core.models import LedgerEntry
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

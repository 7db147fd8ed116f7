import json
from collections import Counter, defaultdict
from datetime import timedelta

from django.db import transaction
from django.test import Client

from certification.labels.saving import NewLabel, lock_surface, save_labels
from certification.labels.spot_checks import DRAFT, RETRY, owed_checks, with_labels
from certification.models import SpotCheck
from core.models import LedgerEntry
from grants.models import Delivery, latest_grant
from grants.monitoring.sampling import owing_calls
from judges.cells import find_cell
from tests.support.contracts import CELL, call, truth

DAY = timedelta(days=1)


def retries(count, start, **fields):
    return [call(n, retry_of="call-1", **fields) for n in range(start, start + count)]


def next_day(api, clock):
    clock.shift(DAY)
    api.wait()


def label_owed(api):
    """Label the spot checks in one step, for tests that are not about the queue."""
    with transaction.atomic():
        cell = lock_surface(find_cell(CELL).surface_id)[find_cell(CELL).pk]
        labels = [
            NewLabel(check.spot.response_id, dimension, truth(check.spot.response.parts))
            for check in with_labels(owed_checks().filter(cell=cell))
            for dimension in check.identity.dimensions
        ]
        save_labels(cell.surface, labels, reviewer=api.user("rev"), source="review", actor="rev")
    api.wait()


def label_undrawn(api):
    """Label the responses that no draw has reached yet, as a review for another cell might."""
    with transaction.atomic():
        cell = lock_surface(find_cell(CELL).surface_id)[find_cell(CELL).pk]
        labels = [
            NewLabel(made.response_id, dimension, truth(made.response.parts))
            for made in owing_calls(latest_grant(cell))
            for dimension in cell.identity.dimensions
        ]
        save_labels(cell.surface, labels, reviewer=api.user("rev"), source="review", actor="rev")


def days_drawn():
    """Each day's drafts, retries and suspects."""
    days = defaultdict(Counter)
    for day, kind in SpotCheck.objects.order_by("due_from").values_list("due_from", "kind"):
        days[day][kind] += 1
    return [(day[DRAFT], day[RETRY], day.total() - day[DRAFT] - day[RETRY]) for day in days.values()]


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

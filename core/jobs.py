"""Background work. Due work is a row, written in the transaction that caused it.

A message to a worker only hurries it, and a sweep finds whatever the message missed. Handlers may
run twice, even at the same time, and must be safe when they do.
"""

import logging
import uuid
from collections.abc import Callable, Iterable
from datetime import timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from core.models import Job

log = logging.getLogger(__name__)

HOLD = timedelta(seconds=60)  # After this, a job's runner is taken for dead.
LONGEST_WAIT_SECONDS = 600

handlers: dict[str, Callable[[int], object]] = {}
work_committed = Signal()


def schedule(name: str, keys: Iterable[int]) -> None:
    """Ask for `handlers[name](key)` for each key. Asking again before it has run adds nothing."""
    now = timezone.now()
    jobs = [Job(name=name, key=key, ticket=uuid.uuid4(), due_at=now) for key in sorted(set(keys))]
    if jobs:
        Job.objects.bulk_create(jobs, update_conflicts=True, unique_fields=["name", "key"], update_fields=["ticket"])
        transaction.on_commit(lambda: work_committed.send_robust(Job))


def pending(name: str) -> QuerySet[Job]:
    return Job.objects.filter(name=name)


def run_due() -> int:
    """Run jobs until none is due, and return how many ran."""
    ran = 0
    while due := list(_available().order_by("due_at")[:100]):
        ran += sum(_run(job) for job in due if _claim(job))
    return ran


def finish(job: Job) -> None:
    """Mark as done the work that was due when `job` was read."""
    row = Job.objects.filter(pk=job.pk)
    deleted, _ = row.filter(ticket=job.ticket).delete()
    if not deleted:  # It was asked for again while it ran.
        row.update(held_until=None, failures=0, due_at=timezone.now())


def _run(job: Job) -> bool:
    """A failure is logged and tried again later, so that it cannot jam the rest."""
    try:
        handlers[job.name](job.key)
    except Exception:
        log.exception("Job %s(%s) failed", job.name, job.key)
        due_at = timezone.now() + timedelta(seconds=min(2**job.failures, LONGEST_WAIT_SECONDS))
        Job.objects.filter(pk=job.pk).update(held_until=None, failures=job.failures + 1, due_at=due_at)
        return False
    finish(job)
    return True


def _available() -> QuerySet[Job]:
    now = timezone.now()
    return Job.objects.filter(Q(held_until=None) | Q(held_until__lt=now), due_at__lte=now)


def _claim(job: Job) -> bool:
    return _available().filter(pk=job.pk).update(held_until=timezone.now() + HOLD) == 1

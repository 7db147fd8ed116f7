"""Background work. Due work is a row, written in the transaction that caused it.

A message to a worker only hurries it, and a sweep finds whatever the message missed. Handlers may
run twice, even at the same time, and must be safe when they do.
"""

import logging
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Q, QuerySet
from django.dispatch import Signal
from django.utils import timezone

from core import sql
from core.models import Job

log = logging.getLogger(__name__)

HOLD = timedelta(seconds=30)  # After this, a job's runner is taken for dead.
LONGEST_WAIT_SECONDS = 600
REST = timedelta(seconds=5)  # A busy cell asks again all the time; its job must not crowd out its requests.
ANY = Q()

# Asking again brings a job forward, but not one that is waiting out a failure.
ASK = """
    INSERT INTO core_job (name, key, ticket, due_at, failures) VALUES (%s, %s, 1, %s, 0)
    ON CONFLICT (name, key) DO UPDATE SET ticket = core_job.ticket + 1, due_at = CASE
        WHEN core_job.due_at > %s AND core_job.failures = 0 THEN excluded.due_at ELSE core_job.due_at END
    RETURNING due_at = %s
"""
CLAIM = """
    UPDATE core_job SET held_until = %s WHERE id = %s AND due_at <= %s AND (held_until IS NULL OR held_until < %s)
    RETURNING ticket
"""

# A handler may return the time at which it wants to run again.
handlers: dict[str, Callable[[int], datetime | None]] = {}
work_committed = Signal()


def schedule(name: str, keys: Iterable[int]) -> None:
    """Ask for `handlers[name](key)` for each key. Asking again before it has run adds nothing."""
    now, soon = sql.moment(moment := timezone.now()), sql.moment(moment + REST)
    answers = [sql.write(ASK, [name, key, now, soon, now]) for key in sorted(set(keys))]

    def hurry() -> None:
        if any(newly_due for [(newly_due,)] in answers):
            work_committed.send_robust(Job)

    transaction.on_commit(hurry)


def pending(name: str) -> QuerySet[Job]:
    return Job.objects.filter(name=name)


def run_due(which: Q = ANY) -> int:
    """Run jobs until none is due, and return how many ran."""
    ran = 0
    while due := list(_unheld().filter(which, due_at__lte=timezone.now()).order_by("due_at")[:100]):
        ran += sum(_run(job) for job in due if _claim(job))
    return ran


def take_turns(name: str, key: int) -> None:
    """Keep a long job held, and run the other kinds that are due, so that no webhook waits for it to end.

    Its handler calls this between steps, outside any transaction.
    """
    pending(name).filter(key=key).update(held_until=timezone.now() + HOLD)
    run_due(~Q(name=name))


def any_resting() -> bool:
    """Whether a job will fall due so soon that a runner should wait for it."""
    return _unheld().filter(due_at__lte=timezone.now() + REST, failures=0).exists()


def finish(job: Job, *, again_at: datetime | None = None) -> None:
    """Mark as done the work that was due when `job` was read."""
    row = Job.objects.filter(pk=job.pk)
    unasked = row.filter(ticket=job.ticket)
    done = unasked.update(held_until=None, failures=0, due_at=again_at) if again_at else unasked.delete()[0]
    if not done:  # It was asked for again while it ran.
        row.update(held_until=None, failures=0, due_at=timezone.now() + REST)


def _run(job: Job) -> bool:
    """A failure is logged and tried again later, so that it cannot jam the rest."""
    try:
        again_at = handlers[job.name](job.key)
    except Exception:
        log.exception("Job %s(%s) failed", job.name, job.key)
        due_at = timezone.now() + timedelta(seconds=min(2**job.failures, LONGEST_WAIT_SECONDS))
        Job.objects.filter(pk=job.pk).update(held_until=None, failures=job.failures + 1, due_at=due_at)
        return False
    finish(job, again_at=again_at)
    return True


def _unheld() -> QuerySet[Job]:
    return Job.objects.filter(Q(held_until=None) | Q(held_until__lt=timezone.now()))


def _claim(job: Job) -> bool:
    now, until = sql.moment(moment := timezone.now()), sql.moment(moment + HOLD)
    if claimed := sql.run(CLAIM, [until, job.pk, now, now]):
        [(job.ticket,)] = claimed  # The run will also cover whatever was asked while the job stood in line.
    return bool(claimed)

"""Running jobs on Celery, where REDIS_URL is set."""

import logging
import ssl
import time
from contextlib import suppress
from typing import Any

from celery import Celery, signals
from django.conf import settings

from core import jobs
from core.errors import Refusal, causes

log = logging.getLogger(__name__)

SWEEP_SECONDS = 10
QUEUE = "judgecert"
BEAT_KEY = "judgecert.beat"  # In Redis for as long as beat runs, so that `judgecert doctor` can tell.

app = Celery("judgecert", broker=settings.REDIS_URL)
app.conf.update(
    task_default_queue=QUEUE,
    task_ignore_result=True,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    worker_hijack_root_logger=False,
    worker_prefetch_multiplier=1,
    beat_schedule={
        "sweep": {"task": "judgecert.run_due", "schedule": SWEEP_SECONDS, "options": {"expires": SWEEP_SECONDS}}
    },
)


@app.task(name="judgecert.run_due")  # type: ignore[untyped-decorator]
def run_due() -> None:
    """Stays for jobs that are resting, which nobody will send a message about, but not past the next sweep."""
    leave_at = time.monotonic() + SWEEP_SECONDS
    jobs.run_due()
    while jobs.any_resting() and time.monotonic() < leave_at:
        time.sleep(0.1)
        jobs.run_due()


@signals.beat_init.connect  # type: ignore[untyped-decorator]
def _on_beat_started(**_: object) -> None:
    _note_beat()
    signals.after_task_publish.connect(_note_beat)


def _note_beat(**_: object) -> None:
    with suppress(Exception), impatient_connection() as connection:  # Beat itself says when the broker is away.
        connection.default_channel.client.set(BEAT_KEY, 1, ex=3 * SWEEP_SECONDS)


class WorkerNotifier:
    """Tells a worker that work is due, without ever making a request wait long for the broker."""

    def __init__(self) -> None:
        self.quiet_until = 0.0

    def __call__(self, **_: object) -> None:
        if time.monotonic() < self.quiet_until:
            return
        try:
            with impatient_connection() as connection:
                run_due.apply_async(connection=connection, retry=False, expires=SWEEP_SECONDS)
        except Exception as error:
            cause = _certificate_fault(error) or error
            log.warning("The broker did not take a message, so the sweep will find the work: %s", cause)
            self.quiet_until = time.monotonic() + SWEEP_SECONDS


def impatient_connection() -> Any:
    """With Celery's defaults, a hung Redis blocks a publish for minutes."""
    options = {"socket_timeout": 1, "socket_connect_timeout": 1, "max_retries": 0}
    return app.connection_for_write(transport_options=options)


def require_trusted_broker() -> None:
    """Celery waits for a broker that is down, but no wait would mend its certificate."""
    try:
        with impatient_connection() as connection:
            connection.default_channel.client.ping()
    except Exception as error:
        if fault := _certificate_fault(error):
            raise Refusal("untrusted_broker", fault) from None


def _certificate_fault(error: Exception) -> str | None:
    for cause in causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"Redis's certificate is not trusted: {cause.verify_message.rstrip('.')}. REDIS_URL must use a host "
                "name that is on it and, where a private CA signed it, end in ?ssl_ca_certs=/path/to/ca.pem."
            )
        if isinstance(cause, FileNotFoundError):
            return "A certificate or key that REDIS_URL names does not exist, or is hidden from this process."
    return None


def notify_workers() -> None:
    jobs.work_committed.connect(WorkerNotifier(), weak=False, dispatch_uid="hurry workers")

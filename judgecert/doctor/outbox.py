"""Work that should have been done by now."""

from datetime import timedelta

from django.conf import settings
from django.utils import timezone
from django.utils.timesince import timesince

from core.models import Job
from core.prose import count, listing
from grants.models import Delivery
from grants.webhooks import endpoint_name, gone_endpoints
from judgecert.doctor.findings import Findings, fail, ok, warn

LATE = timedelta(minutes=5)


def check_jobs() -> Findings:
    now = timezone.now()
    late = Job.objects.filter(due_at__lt=now - LATE).exclude(held_until__gt=now).order_by("due_at")
    failing = sorted(set(Job.objects.filter(failures__gt=0).values_list("name", flat=True)))
    if oldest := late.first():
        runner = "a worker and beat run on this database" if settings.REDIS_URL else "`judgecert serve` is running"
        text = f"The oldest of {count(late.count(), 'late job')} has waited {timesince(oldest.due_at, depth=1)}."
        yield fail(text.replace("\N{NO-BREAK SPACE}", " "), f"Check that {runner}.")
    if failing:
        log = "worker" if settings.REDIS_URL else "server"
        yield fail(f"Jobs are failing: {listing(failing)}.", f"The {log}'s log says why.")
    if not (oldest or failing):
        yield ok("None is late or failing.")


def check_webhooks() -> Findings:
    gone = set(gone_endpoints().values_list("url", flat=True))
    for url in settings.WEBHOOK_URLS:
        name, remedy = endpoint_name(url), "Mend it and run `judgecert ping-webhooks`, or remove its address."
        if url in gone:
            yield fail(f"{name} answered 410, and is sent nothing.", remedy)
        elif refused := Delivery.objects.filter(url=url, attempts__gt=0).count():
            yield warn(f"{name} has not taken {count(refused, 'event')}.", remedy)
        else:
            yield ok(f"{name} has refused nothing that is still owed.")
    secrets = [secret for own in settings.WEBHOOK_SECRETS.values() for secret in set(own)]
    if len(set(secrets)) < len(secrets):
        yield warn("Endpoints share a secret, so one could forge events for another.", "Give each its own.")
    if not settings.WEBHOOK_URLS:
        yield ok("None is set.")

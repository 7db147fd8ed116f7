"""On a site in this process. tests/deploy has the doctor meet real servers, and test_sso.py a real provider."""

from datetime import timedelta

import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone

from core import jobs
from core.ledger import keys, rotation
from core.models import Job, LedgerEntry
from grants.models import Delivery, Endpoint
from judgecert.doctor import clock as clocks
from judgecert.doctor import database


@pytest.fixture
def doctor(api, cli, settings, tmp_path, monkeypatch):
    """Gives the exit code, and the lines that are not `ok`."""
    monkeypatch.setattr(database, "LITTLE_ROOM", 0)
    settings.SIGNING_KEY_FILE = tmp_path / "signing-key"
    keys.site_signer()

    def run():
        code, printed = cli("doctor")
        return code, " ".join(" ".join(line.split()) for line in printed.splitlines() if not line.startswith("ok"))

    return run


def test_a_sound_site_passes_and_is_not_changed(api, client, doctor):
    client.force_login(api.user("ops"), "django.contrib.auth.backends.ModelBackend")
    entries = LedgerEntry.objects.count()
    assert doctor() == (0, "")
    assert (LedgerEntry.objects.count(), Job.objects.count()) == (entries, 0)


def test_late_and_failing_jobs_and_deaf_receivers_are_named(doctor, settings):
    jobs.schedule("monitor", [1])
    Job.objects.update(due_at=timezone.now() - timedelta(hours=2), failures=1)
    settings.WEBHOOK_URLS = [gone, slow] = ["http://127.0.0.1/secret-a", "http://127.0.0.1/secret-b"]
    settings.WEBHOOK_SECRETS = {gone: ["same"], slow: ["same"]}
    Endpoint.objects.create(url=gone, gone_at=timezone.now())
    Delivery.objects.create(url=slow, body="{}", attempts=2)
    code, report = doctor()
    assert (code, "secret-" in report) == (1, False)
    for finding in (
        "FAIL jobs The oldest of 1 late job has waited 2 hours. Check that `judgecert serve` is running.",
        "FAIL jobs Jobs are failing: monitor.",
        "FAIL webhooks Endpoint 1 (127.0.0.1) answered 410",
        "warn webhooks Endpoint 2 (127.0.0.1) has not taken 1 event.",
        "warn webhooks Endpoints share a secret",
    ):
        assert finding in report


def test_keys_from_another_host_are_noticed(api, client, doctor, settings):
    client.force_login(api.user("ops"), "django.contrib.auth.backends.ModelBackend")
    rotation.rotate(actor="ops")
    settings.SECRET_KEY = "another"
    keys.key_file().unlink()
    code, report = doctor()
    assert (code, keys.key_file().exists()) == (1, False)
    for finding in ("short enough to guess", "signed with another secret key", "judgecert key rotate --lost"):
        assert finding in report


def test_a_clock_that_was_ahead_is_noticed(api, doctor):
    tomorrow = timezone.now() + timedelta(days=1)
    LedgerEntry.objects.create(seq=10**6, at=tomorrow, kind="test", subject="", text="{}", hash="")
    assert "FAIL clock The history's last entry is dated" in doctor()[1]


@pytest.mark.parametrize(
    ("seconds", "level", "text"), [(1, "ok", "agrees"), (-20, "warn", "ahead of"), (100, "FAIL", "behind")]
)
def test_a_clock_is_judged_by_the_harm_that_it_can_do(seconds, level, text):
    found = clocks.compare(timezone.now() + timedelta(seconds=seconds), "it", harmful=timedelta(seconds=30))
    assert (found.level, text in found.text) == (level, True)


def test_a_database_of_another_release_is_reported_and_not_migrated(doctor):
    recorder = MigrationRecorder(connection)
    recorder.record_applied("core", "9999_to_come")
    recorder.record_unapplied("sessions", "0001_initial")
    code, report = doctor()
    assert (code, ("sessions", "0001_initial") in recorder.applied_migrations()) == (1, False)
    for finding in ("A newer release has migrated it", "It lacks 1 migration", "warn keys Not checked"):
        assert finding in report

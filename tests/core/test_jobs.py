from datetime import timedelta

import pytest
from django.utils import timezone

from core import jobs
from core.models import Job


@pytest.fixture
def ran(db, monkeypatch):
    keys = []
    monkeypatch.setitem(jobs.handlers, "note", keys.append)
    return keys


def test_asking_twice_runs_once(ran):
    jobs.schedule("note", [1, 2])
    jobs.schedule("note", [1])
    assert (jobs.run_due(), sorted(ran), Job.objects.count()) == (2, [1, 2], 0)


def test_a_job_asked_for_while_it_runs_runs_again(ran, monkeypatch, clock):
    monkeypatch.setitem(
        jobs.handlers, "again", lambda key: ran.append(key) or (None if ran[1:] else jobs.schedule("again", [key]))
    )
    jobs.schedule("again", [1])
    jobs.run_due()
    clock.shift(jobs.REST)
    jobs.run_due()
    assert (ran, Job.objects.count()) == ([1, 1], 0)


def test_one_failing_job_does_not_jam_the_others_and_backs_off(ran, monkeypatch, caplog):
    monkeypatch.setitem(jobs.handlers, "broken", lambda key: 1 / 0)
    jobs.schedule("broken", [1])
    jobs.schedule("note", [2])
    jobs.run_due()
    jobs.schedule("broken", [1])
    jobs.run_due()
    assert (ran, Job.objects.get().failures) == ([2], 1)
    assert "ZeroDivisionError" in caplog.text
    caplog.clear()


def test_a_dead_runners_job_is_taken_over(ran, clock):
    jobs.schedule("note", [1])
    Job.objects.update(held_until=timezone.now() + jobs.HOLD)
    assert jobs.run_due() == 0
    clock.shift(jobs.HOLD + timedelta(seconds=1))
    assert jobs.run_due() == 1


def test_a_job_set_for_later_is_brought_forward_by_asking(ran, monkeypatch):
    monkeypatch.setitem(jobs.handlers, "daily", lambda key: timezone.now() + timedelta(days=1))
    jobs.schedule("daily", [1])
    assert (jobs.run_due(), jobs.run_due()) == (1, 0)
    jobs.schedule("daily", [1])
    assert jobs.run_due() == 1


def test_a_long_job_stays_held_and_lets_other_kinds_run(ran, monkeypatch, clock):
    def long(key):
        ran.append(f"long {key}")
        clock.shift(jobs.HOLD * 2)
        jobs.schedule("note", [key])
        jobs.take_turns("long", key)
        assert jobs.pending("long").get(key=key).held_until > timezone.now()
        ran.append("ended")

    monkeypatch.setitem(jobs.handlers, "long", long)
    jobs.schedule("long", [1, 2])
    jobs.run_due()
    assert ran == ["long 1", 1, "ended", "long 2", 2, "ended"]

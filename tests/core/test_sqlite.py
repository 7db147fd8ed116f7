import gc
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from types import SimpleNamespace

import pytest
from django.db import OperationalError, connection, transaction

from core.models import Job
from core.sqlite import base

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite's writers queue"),
]


@pytest.fixture(autouse=True)
def _impatient(monkeypatch):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 0.1)
    connection.close()
    yield
    connection.close()


def write_on_another_thread():
    def write():
        with closing(connection), transaction.atomic():
            return Job.objects.update(failures=0)

    with ThreadPoolExecutor(1) as pool:
        return pool.submit(write).result()


def commit():
    with transaction.atomic():
        pass


def roll_back():
    with suppress(ZeroDivisionError), transaction.atomic():
        raise ZeroDivisionError


def close_midway():
    with transaction.atomic():
        connection.close()


def lose_to_another_process():
    with closing(sqlite3.connect(connection.settings_dict["NAME"])) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(OperationalError, match="locked"):
            commit()


@pytest.mark.parametrize("end", [commit, roll_back, close_midway, lose_to_another_process])
def test_however_a_transaction_ends_the_next_writer_gets_its_turn(end):
    end()
    assert write_on_another_thread() == 0


def test_a_writer_waits_for_its_turn_no_longer_than_the_timeout():
    with transaction.atomic(), pytest.raises(OperationalError, match="locked"):
        write_on_another_thread()


def test_a_thread_rests_after_a_long_transaction_and_not_after_a_short_one(monkeypatch):
    clock = SimpleNamespace(now=1e9, rests=[])
    monkeypatch.setattr(base, "time", SimpleNamespace(monotonic=lambda: clock.now, sleep=clock.rests.append))
    monkeypatch.setattr(connection, "rests_until", 0)
    commit()
    with transaction.atomic():
        assert clock.rests == []
        clock.now += 1
    commit()
    assert clock.rests == [pytest.approx(base.REST_SECONDS, rel=0.01)]


def test_a_full_garbage_collection_waits_until_the_write_lock_is_free():
    usual = gc.get_threshold()
    with transaction.atomic():
        assert gc.get_threshold() == (*usual[:2], base.NEVER)
    assert gc.get_threshold() == usual != (*usual[:2], base.NEVER)

"""That the speed benchmarks measure real work. How long it takes is never asserted here."""

from itertools import repeat

import pytest
from django.db import connection, transaction

from benchmarks import speed_ingest, traffic
from benchmarks.load import drive, request
from benchmarks.speed_locks import longest_transaction
from grants.status import grant_status
from judges.models import Call
from tests.support.servers import serving


def test_ingest_and_its_baseline_store_the_same_number_of_calls(db, monkeypatch):
    monkeypatch.setattr(speed_ingest, "BATCHES", 2)
    [result] = speed_ingest.measure(None)
    with connection.cursor() as cursor:
        cursor.execute("SELECT count(*) FROM baseline")
        assert cursor.fetchone()[0] == Call.objects.filter(use="evidence").count() == 2000
    assert connection.display_name in result.measure


def test_calls_that_are_refused_stop_the_run(db):
    with pytest.raises(RuntimeError, match="unknown_cell"):
        traffic.report("j/r/f/nowhere", 1)


def test_the_busy_cells_really_hold_a_grant(db):
    [cell] = traffic.add_cells(["busy"])
    traffic.certify(cell)
    assert grant_status(cell).granted


def test_an_error_is_not_counted_as_a_reply():
    with serving(lambda _: (503, {}, b"{}")) as url, pytest.raises(RuntimeError, match="503"):
        drive(int(url.rpartition(":")[2]), repeat(request("/", "token")), 1)


def test_the_longest_transaction_is_found_whether_or_not_it_commits(transactional_db):
    def action():
        for rolls_back in (False, True, False):
            with transaction.atomic():
                transaction.set_rollback(rolls_back)

    assert longest_transaction(action, iter([0, 1, 10, 15, 20, 22]).__next__) == 5

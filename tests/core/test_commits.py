import threading
from concurrent.futures import wait
from functools import partial

import pytest
from django.db import IntegrityError, OperationalError, connection, transaction

from core import sql
from core.commits import in_a_shared_transaction
from judges.models import Identity, Surface
from tests.support.groups import queued, together

pytestmark = [
    pytest.mark.django_db(transaction=True),
    pytest.mark.skipif(connection.vendor != "sqlite", reason="only SQLite's writers share a commit"),
]


def adding(name, then=threading.get_ident):
    def work():
        Surface.objects.create(name=name)
        return name, then()

    return partial(in_a_shared_transaction, work)


def stored():
    return list(Surface.objects.order_by("id").values_list("name", flat=True))


def test_threads_that_wait_share_one_transaction_and_each_gets_its_own_result():
    names, threads = zip(*(one.result() for one in together(*map(adding, "abc"))), strict=True)
    assert (names, len(set(threads)), stored()) == (("a", "b", "c"), 1, ["a", "b", "c"])


def test_nobody_has_a_result_before_the_commit():
    with queued(adding("a"), adding("b"), adding("c", then=lambda: wait(futures[:2], timeout=0.2).done)) as futures:
        pass
    assert futures[2].result() == ("c", set())


@pytest.mark.parametrize(
    ("fault", "error"),
    [
        (lambda: 1 / 0, ZeroDivisionError),
        (lambda: sql.run("SELECT json(%s)", ["{"]), OperationalError),
        (lambda: Identity.objects.create(cell_id=404, document={}, facet={}), IntegrityError),
    ],
    ids=["in its work", "in a statement", "at the commit"],
)
def test_one_that_fails_keeps_nothing_and_costs_the_others_nothing(fault, error):
    first, failing, last = together(adding("a"), adding("b", then=fault), adding("c"))
    assert (first.result()[0], type(failing.exception()), last.result()[0]) == ("a", error, "c")
    assert stored() == ["a", "c"]


def test_one_that_rolls_back_without_raising_undoes_nobody_else():
    together(adding("a"), adding("b", then=lambda: transaction.set_rollback(True)))
    assert stored() == ["a"]


def test_work_that_was_committed_is_not_done_again_if_a_hook_then_fails(caplog):
    outcomes = together(adding("a"), adding("b", then=lambda: transaction.on_commit(lambda: 1 / 0)))
    assert [one.result()[0] for one in outcomes] == stored() == ["a", "b"]
    assert "ZeroDivisionError" in caplog.text


def test_all_hear_that_the_database_is_locked_and_the_next_group_starts_afresh(monkeypatch):
    monkeypatch.setitem(connection.settings_dict["OPTIONS"], "timeout", 1.5)
    with queued(adding("a"), adding("b")) as futures:
        assert [type(one.exception(10)) for one in futures] == [OperationalError] * 2
    assert (adding("c")()[0], stored()) == ("c", ["c"])


def test_work_inside_a_transaction_is_undone_with_it():
    with transaction.atomic():
        adding("a")()
        transaction.set_rollback(True)
    assert stored() == []

import pytest
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext

from core import sql
from grants.status import grant_status
from judges.cells import lock_cell
from judges.models import Surface
from tests.support.contracts import CELL


def test_django_counts_one_query_for_each_grant_read(api):
    api.apply()
    with CaptureQueriesContext(connection) as captured:
        for _ in range(100):
            grant_status(CELL)
    assert ["grants_grant" in query["sql"] for query in captured] == [True] * 100


@pytest.mark.parametrize(("values", "found"), [([], []), ([2], [(2,)]), ([1, 2], [(2,)]), ([1, 3], [])])
def test_among_takes_any_number_of_values(db, values, found):
    test, parameter = sql.among(values)
    assert sql.run(f"SELECT n FROM (SELECT 2 AS n) numbers WHERE n {test}", [parameter]) == found


def test_djangos_execute_wrappers_see_plain_sql(db):
    seen = []

    def watch(execute, statement, *rest):
        seen.append(statement)
        return execute(statement, *rest)

    with connection.execute_wrapper(watch):
        assert sql.run("SELECT 1 + %s", [2]) == [(3,)]
    assert seen == ["SELECT 1 + %s"]


@pytest.mark.parametrize("text", ["", "100% of %s", "$1", "'; --", "naïve \N{GRINNING FACE}", None])
def test_a_value_comes_back_as_it_went(db, text):
    assert sql.run("SELECT CAST(%s AS text), '5%%'", [text]) == [(text, "5%")]


@pytest.mark.django_db(transaction=True)
def test_a_lock_outside_a_transaction_is_refused():
    with pytest.raises(transaction.TransactionManagementError):
        lock_cell(1)


def test_a_broken_constraint_is_djangos_error_and_undoes_its_transaction(db):
    def add_twice():
        with transaction.atomic():
            surface = Surface.objects.create(name="chat")
            sql.run("INSERT INTO judges_surface SELECT * FROM judges_surface WHERE id = %s", [surface.pk])

    with pytest.raises(IntegrityError):
        add_twice()
    assert sql.run("SELECT name FROM judges_surface") == []

import pytest
from django.db import close_old_connections, connection
from django.test.utils import CaptureQueriesContext

from core import sql
from grants.status import grant_status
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


@pytest.mark.services
def test_a_statement_is_prepared_unless_it_takes_a_list(db):
    test, values = sql.among([41, 42])
    for _ in range(10):
        sql.run("SELECT 41 + %s", [1])
        sql.run(f"SELECT 41 {test}", [values])
    prepared = sql.run("SELECT statement FROM pg_prepared_statements WHERE statement LIKE %s", ["SELECT 41%"])
    assert prepared == [("SELECT 41 + $1",)]


@pytest.mark.services
@pytest.mark.django_db(transaction=True)
def test_a_requests_first_query_outlives_a_connection_that_died_while_idle():
    [(before,)] = sql.run("SELECT pg_backend_pid()")
    other = connection.copy()
    with other.cursor() as cursor:
        cursor.execute("SELECT pg_terminate_backend(%s, 5000)", [before])
    other.close()
    close_old_connections()  # As Django does when a request starts.
    [(after,)] = sql.run("SELECT pg_backend_pid()")
    assert after != before

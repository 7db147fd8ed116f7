"""Plain SQL goes to libpq past psycopg's cursors, so what they would see to is tested here."""

from contextlib import closing, suppress

import pytest
from django.db import (
    DataError,
    IntegrityError,
    InternalError,
    NotSupportedError,
    OperationalError,
    close_old_connections,
    connection,
    transaction,
)

from core import sql

pytestmark = [pytest.mark.services, pytest.mark.django_db(transaction=True)]


@pytest.fixture(autouse=True)
def _numbers():
    sql.run("CREATE TABLE numbers (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
    yield
    connection.close()
    sql.run("DROP TABLE numbers")


def add(number):
    sql.run("INSERT INTO numbers VALUES (%s)", [number])


def defer(number):
    sql.write("INSERT INTO numbers VALUES (%s)", [number])


def through_django():
    with connection.cursor() as cursor:
        cursor.execute("SELECT n FROM numbers ORDER BY n")
        return [n for (n,) in cursor.fetchall()]


def committed():
    with closing(connection.copy()) as other:
        return [n for (n,) in other.run("SELECT n FROM numbers ORDER BY n", [])]


def session():
    return sql.run("SELECT pg_backend_pid()")[0][0]


def end(process):
    with closing(connection.copy()) as other:
        other.run("SELECT pg_terminate_backend(%s, 5000)", [process])


def in_one_transaction(*steps):
    with transaction.atomic():
        for step in steps:
            step()


def test_a_deferred_statements_rows_arrive_with_the_next_trip():
    with transaction.atomic():
        given = [sql.write("INSERT INTO numbers VALUES (%s) RETURNING n + 1", [number]) for number in (1, 5)]
        assert given == [[], []]
    assert given == [[(2,)], [(6,)]]


def test_a_statement_is_prepared_unless_it_takes_a_list():
    test, values = sql.among([41, 42])
    for _ in range(3):
        sql.run("SELECT 41 + %s", [1])
        sql.run(f"SELECT 41 {test}", [values])
    prepared = sql.run("SELECT statement FROM pg_prepared_statements WHERE statement LIKE %s", ["SELECT 41%"])
    assert prepared == [("SELECT 41 + $1",)]


def test_a_prepared_statement_takes_numbers_of_any_size():
    numbers = [1, 2**20, None, 2**40, 1]
    assert [sql.run("SELECT %s::bigint", [number])[0][0] for number in numbers] == numbers


def test_a_statement_is_prepared_again_after_a_migration_has_spoilt_it():
    add(1)
    sql.run("SELECT n FROM numbers")
    sql.run("ALTER TABLE numbers ALTER n TYPE bigint")
    with suppress(NotSupportedError):
        sql.run("SELECT n FROM numbers")
    assert sql.run("SELECT n FROM numbers") == [(1,)]


def test_a_connection_that_could_not_be_set_up_is_not_used(monkeypatch):
    connection.close()
    with monkeypatch.context() as patch:
        patch.setattr("core.postgresql.base.LOCK_TIMEOUT", "soon")
        with pytest.raises(DataError):
            session()
    assert sql.run("SHOW lock_timeout") == [("30s",)]


def test_a_transaction_is_unseen_until_it_commits():
    with transaction.atomic():
        add(1)
        assert committed() == []
    assert committed() == [1]


def test_a_rollback_undoes_a_write_and_leaves_its_statement_usable():
    with suppress(ZeroDivisionError):
        in_one_transaction(lambda: add(1), lambda: 1 / 0)
    add(2)
    assert committed() == [2]


def test_a_commit_that_fails_says_so_and_runs_no_hook():
    hooks = []
    with pytest.raises(IntegrityError):
        in_one_transaction(lambda: add(1), lambda: add(1), lambda: transaction.on_commit(lambda: hooks.append("ran")))
    add(2)
    assert (committed(), hooks) == ([2], [])


def test_text_is_never_cut_short_at_a_nul():
    with pytest.raises(DataError, match="NUL"):
        sql.run("SELECT %s::text", ["granted\0 not"])


def test_a_requests_first_read_outlives_a_connection_that_died_while_idle():
    end(before := session())
    close_old_connections()  # As Django does when a request starts.
    assert session() != before


def test_a_requests_first_write_does_too():
    end(session())
    close_old_connections()
    add(1)
    assert committed() == [1]


def test_a_write_is_never_sent_twice():
    end(session())
    with pytest.raises(OperationalError):
        add(1)
    assert committed() == []


@pytest.mark.parametrize(
    "then",
    [session, lambda: None, lambda: defer(2), lambda: (defer(2), session()), lambda: (defer(2), through_django())],
)
def test_a_transaction_that_loses_its_connection_fails_since_its_locks_are_gone(then):
    with pytest.raises(OperationalError):
        in_one_transaction(lambda: add(1), lambda: end(session()), then)
    add(3)
    assert committed() == [3]


def test_a_deferred_write_is_seen_by_whatever_follows_it():
    defer(1)
    assert committed() == [1]
    with transaction.atomic():
        defer(2)
        assert through_django() == [1, 2]
        defer(3)
        assert sql.run("SELECT max(n) FROM numbers") == [(3,)]
        defer(4)
    assert committed() == [1, 2, 3, 4]


def test_a_deferred_write_ends_with_its_own_savepoint_or_transaction():
    with transaction.atomic():
        defer(1)
        with suppress(ZeroDivisionError):
            in_one_transaction(lambda: defer(2), lambda: defer(2**40), lambda: 1 / 0)
    with suppress(ZeroDivisionError):
        in_one_transaction(lambda: defer(3), lambda: 1 / 0)
    in_one_transaction(lambda: defer(4), connection.close)
    in_one_transaction(lambda: defer(5))
    assert committed() == [1, 5]


@pytest.mark.parametrize("then", [session, through_django, lambda: defer(2), lambda: None])
def test_a_deferred_write_that_fails_fails_its_transaction(then):
    with pytest.raises(DataError, match="out of range"):
        in_one_transaction(lambda: add(1), lambda: defer(2**40), then)
    in_one_transaction(lambda: defer(3))
    assert committed() == [3]


def test_a_transaction_cannot_seem_to_commit_after_an_error_was_swallowed():
    def swallow():
        with suppress(DataError):
            session()

    with pytest.raises(InternalError):
        in_one_transaction(lambda: add(1), lambda: defer(2**40), swallow)
    assert committed() == []


def test_megabytes_pass_both_ways_in_one_trip():
    with transaction.atomic():
        sql.write("SELECT %s::text", [text := "x" * 8_000_000])
        assert sql.run("SELECT %s::text", [text]) == [(text,)]


def test_a_deferred_write_is_counted_like_any_other_query():
    seen = []
    with connection.execute_wrapper(lambda run, *query: seen.append(query[0]) or run(*query)):
        in_one_transaction(lambda: defer(1))
    assert seen == ["INSERT INTO numbers VALUES (%s)"]

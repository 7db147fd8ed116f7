"""Plain SQL for the hot paths, where the ORM would cost more than the database does."""

import json
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, overload

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL
from django.db.transaction import TransactionManagementError

_json = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, check_circular=False)


@cache
def on_postgresql() -> bool:
    return connections[DEFAULT_DB_ALIAS].vendor == "postgresql"


def run(statement: str, values: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
    """Run one statement and return its rows. Django logs and counts it like any other."""
    connection: Any = connections[DEFAULT_DB_ALIAS]
    rows: list[tuple[Any, ...]] = connection.run(statement, values)
    return rows


def write(statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    """Run a statement whose rows, if it gives any, are not read until the transaction has committed.

    In a transaction on PostgreSQL it waits to share a trip with the next statement or the commit, which then raises
    any error of its, and fills in the list that was returned.
    """
    connection: Any = connections[DEFAULT_DB_ALIAS]
    rows: list[tuple[Any, ...]] = (connection.defer if on_postgresql() else connection.run)(statement, values)
    return rows


def locking() -> str:
    """SQL that locks the rows selected until the transaction ends. On SQLite that already holds the one write lock."""
    if connections[DEFAULT_DB_ALIAS].get_autocommit():
        raise TransactionManagementError("Outside a transaction, a lock would end with its statement.")
    return "FOR NO KEY UPDATE" if on_postgresql() else ""


def moment(when: datetime) -> str:
    """As Django stores it. Its PostgreSQL connections are in UTC, so both databases read it alike."""
    return when.astimezone(UTC).replace(tzinfo=None).isoformat(" ")


@overload
def read_moment(value: datetime | str) -> datetime: ...
@overload
def read_moment(value: None) -> None: ...
def read_moment(value: datetime | str | None) -> datetime | None:
    """Read a time from a row. SQLite gives it with no zone, and as text unless it is a plain column."""
    if isinstance(value, str):
        value = datetime.fromisoformat(value)
    return value and value.replace(tzinfo=value.tzinfo or UTC)


def among(values: Collection[str] | Collection[int]) -> tuple[str, Any]:
    """SQL for `IN (values)`, with its one parameter."""
    if len(values) <= 1:
        return "= %s", next(iter(values), None)  # Nothing equals NULL.
    # As JSON, which is far quicker to send than a list that the driver adapts item by item.
    if on_postgresql():
        kind = "bigint" if isinstance(next(iter(values)), int) else "text"
        return f"= ANY(ARRAY(SELECT json_array_elements_text(%s::json)::{kind}))", _json.encode(list(values))
    return "IN (SELECT value FROM json_each(%s))", _json.encode(list(values))


def among_selected(query: str) -> str:
    """SQL for `IN (query)`, which is planned like `among`."""
    return f"= ANY(ARRAY({query}))" if on_postgresql() else f"IN ({query})"


def one_of(column: str, ids: Collection[int] | Collection[str]) -> RawSQL:
    """A filter for the ORM. Unlike a subquery, it is planned well even while a table's statistics are stale."""
    test, values = among(ids)
    return RawSQL(f"{column} {test}", [values], output_field=BooleanField())


def selected_by(column: str, query: str, values: Sequence[Any]) -> RawSQL:
    """A filter like `one_of`, and planned like it, for ids that a query selects."""
    return RawSQL(f"{column} {among_selected(query)}", values, output_field=BooleanField())


def next_ids(table: str, count: int) -> Sequence[int]:
    """Ids for rows that this transaction is about to insert, which is quicker than reading them back."""
    if on_postgresql():
        return [id for (id,) in run(f"SELECT nextval('{table}_id_seq') FROM generate_series(1, %s::int)", [count])]
    [(last,)] = run(f"SELECT coalesce(max(id), 0) FROM {table}")  # The transaction holds the one write lock.
    return range(last + 1, last + 1 + count)


def insert(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]], *, many: bool) -> None:
    """Insert rows in the order given; PostgreSQL takes in the first while the last are still being made."""
    into = f"""{table} ("{'", "'.join(columns)}")"""
    statement = f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(columns))})"
    if not many:
        write(statement, *rows)
        return
    connection = connections[DEFAULT_DB_ALIAS]
    with connection.cursor() as cursor:
        if not on_postgresql():
            cursor.executemany(statement, list(rows))
            return
        with connection.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)

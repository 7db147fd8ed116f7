import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any

from psycopg import Connection, OperationalError, ServerCursor, errors
from psycopg.adapt import PyFormat, Transformer
from psycopg.client_cursor import ClientCursorMixin
from psycopg.pq import ExecStatus, TransactionStatus
from psycopg.pq.abc import PGresult

# What a prepared statement gives once a migration has changed a column's type, or its session has been reset.
STALE = errors.FeatureNotSupported, errors.InvalidSqlStatementName


class QuickCursor:
    """Runs a statement in one call to libpq, and lasts as long as its connection.

    psycopg's own cursors give up the GIL several times a statement, and a busy server then spends longer passing it
    among its threads than working. The price is that Ctrl-C waits for the statement to end.
    """

    def __init__(self, connection: Connection[Any], *, prepares: bool) -> None:
        self.connection, self.prepares = connection, prepares
        self._adapter = Transformer(connection)
        self._names: dict[tuple[str, tuple[int, ...] | None], bytes] = {}
        self._numbers = count()

    def execute(self, statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
        link, adapter = self.connection.pgconn, self._adapter
        sent: Any = adapter.dump_sequence(values, [PyFormat.AUTO] * len(values))
        if not self.connection.autocommit and link.transaction_status == TransactionStatus.IDLE:
            self._checked(link.exec_(b"BEGIN"))
        # A plan for many values is best made knowing how large the table is by now.
        if self.prepares and "ANY(" not in statement:
            result = link.exec_prepared(self._prepared(statement, adapter.types), sent, adapter.formats)
        else:
            result = link.exec_params(_numbered(statement), sent, adapter.types, adapter.formats)
        adapter.set_pgresult(self._checked(result))
        rows: list[tuple[Any, ...]] = adapter.load_rows(0, result.ntuples, tuple) if result.ntuples else []
        adapter.set_pgresult(None)  # It may be megabytes long.
        return rows

    def commit(self) -> None:
        if self.connection.pgconn.transaction_status != TransactionStatus.IDLE:
            self._checked(self.connection.pgconn.exec_(b"COMMIT"))

    def _prepared(self, statement: str, types: tuple[int, ...] | None) -> bytes:
        if (statement, types) not in self._names:
            name = b"quick_%d" % next(self._numbers)
            self._checked(self.connection.pgconn.prepare(name, _numbered(statement), types))
            self._names[statement, types] = name
        return self._names[statement, types]

    def _checked(self, result: PGresult) -> PGresult:
        if result.status in (ExecStatus.TUPLES_OK, ExecStatus.COMMAND_OK):
            return result
        if self.connection.closed:
            raise OperationalError(result.get_error_message())
        error = errors.error_from_result(result)
        if isinstance(error, STALE):
            self._names.clear()
        raise error


@lru_cache(maxsize=256)
def _numbered(statement: str) -> bytes:
    """Turn Django's placeholders into PostgreSQL's."""
    numbers = count(1)
    return re.sub("%[s%]", lambda found: "%" if found[0] == "%%" else f"${next(numbers)}", statement).encode()


class DetachedCursor(ClientCursorMixin[Connection[Any], Any], ServerCursor[Any]):
    """A named cursor in a transaction on a connection of its own, which end when it does.

    Like Django's own, it binds parameters on this side.
    """

    def close(self) -> None:
        with self.connection:
            super().close()

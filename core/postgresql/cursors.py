import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from psycopg import Connection, OperationalError, ServerCursor, errors, generators
from psycopg.abc import PQGen
from psycopg.adapt import PyFormat, Transformer
from psycopg.client_cursor import ClientCursorMixin
from psycopg.pq import ConnStatus, ExecStatus, TransactionStatus
from psycopg.pq.abc import PGconn, PGresult

# What a prepared statement gives once a migration has changed a column's type, or its session has been reset.
STALE = errors.FeatureNotSupported, errors.InvalidSqlStatementName

Rows = list[tuple[Any, ...]]


class Message(NamedTuple):
    """A statement with its values, ready for libpq. `command` is its text, or the name that it was prepared under."""

    command: bytes
    rows: Rows  # Filled in when it has run.
    is_prepared: bool = False
    values: Any = None
    types: tuple[int, ...] | None = None
    formats: Any = None


class QuickCursor:
    """Runs a statement in one call to libpq, and lasts as long as its connection.

    psycopg's own cursors give up the GIL several times a statement, and a busy server then spends longer passing it
    among its threads than working. The price is that Ctrl-C waits for the statement to end.

    In a transaction, BEGIN and any statement that is deferred travel with the next one.
    """

    def __init__(self, connection: Connection[Any], *, prepares: bool) -> None:
        self.connection, self.prepares = connection, prepares
        self.waiting: list[Message] = []
        self._adapter = Transformer(connection)
        self._names: dict[tuple[str, tuple[int, ...] | None], bytes] = {}
        self._numbers = count()

    def execute(self, statement: str, values: Sequence[Any]) -> Rows:
        rows = self.defer(statement, values)
        self.flush()
        return rows

    def defer(self, statement: str, values: Sequence[Any]) -> Rows:
        sent = self._adapter.dump_sequence(values, [PyFormat.AUTO] * len(values))
        types, formats = self._adapter.types, self._adapter.formats
        # A plan for many values is best made knowing how large the table is by now.
        is_prepared = self.prepares and "ANY(" not in statement
        command = self._prepared(statement, types) if is_prepared else _numbered(statement)
        if not self.connection.autocommit and not self._has_begun():
            self.waiting.append(Message(b"BEGIN", []))
        self.waiting.append(message := Message(command, [], is_prepared, sent, types, formats))
        return message.rows

    def commit(self) -> None:
        if self.connection.pgconn.transaction_status == TransactionStatus.INERROR:
            raise errors.InFailedSqlTransaction("A statement failed, so COMMIT would silently roll back.")
        if self._has_begun():
            self.waiting.append(Message(b"COMMIT", []))
            self.flush()

    def flush(self) -> None:
        """Send what is waiting. None runs after one that fails."""
        messages, self.waiting = self.waiting, []
        results = self._in_one_trip(messages) if len(messages) > 1 else [self._alone(*messages)]
        for message, result in zip(messages, results, strict=True):
            if self._checked(result).ntuples:
                self._adapter.set_pgresult(result)
                message.rows.extend(self._adapter.load_rows(0, result.ntuples, tuple))
                self._adapter.set_pgresult(None)  # It may be megabytes long.

    def _has_begun(self) -> bool:
        return bool(self.waiting) or self.connection.pgconn.transaction_status != TransactionStatus.IDLE

    def _alone(self, message: Message) -> PGresult:
        link, (command, _, is_prepared, values, types, formats) = self.connection.pgconn, message
        if is_prepared:
            return link.exec_prepared(command, values, formats)
        return link.exec_params(command, values, types, formats)

    def _in_one_trip(self, messages: Sequence[Message]) -> list[PGresult]:
        link = self.connection.pgconn
        try:
            link.enter_pipeline_mode()
            for command, _, is_prepared, values, types, formats in messages:
                if is_prepared:
                    link.send_query_prepared(command, values, formats)
                else:
                    link.send_query_params(command, values, types, formats)
            link.pipeline_sync()
            results = self.connection.wait(_results_up_to_the_sync(link))
            link.exit_pipeline_mode()
        except BaseException:
            self.connection.close()  # Or the next statement would be given one of these results.
            raise
        return results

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


def _results_up_to_the_sync(link: PGconn) -> PQGen[list[PGresult]]:
    yield from generators.send(link)
    results: list[PGresult] = []
    while link.status == ConnStatus.OK:
        if result := (yield from generators.fetch(link)):  # None stands between two statements' results.
            if result.status == ExecStatus.PIPELINE_SYNC:
                return results
            results.append(result)
    raise OperationalError(link.get_error_message())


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

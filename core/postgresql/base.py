"""Connections that work the same whether they reach PostgreSQL directly or through a pooler such as PgBouncer.

A pooler may run each transaction in another session, so nothing may be left in one: no setting, prepared statement,
cursor or lock.
"""

from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any

from django.db import OperationalError
from django.db.backends.postgresql import base
from django.db.backends.utils import debug_transaction

from core.postgresql.cursors import DetachedCursor, QuickCursor

LOCK_TIMEOUT = "30s"


class DatabaseWrapper(base.DatabaseWrapper):
    is_pooled = False
    _quick: Any = None

    def init_connection_state(self) -> None:
        try:
            super().init_connection_state()
            self._set_up_session()
        except BaseException:
            self.close()  # Or Django would go on using it.
            raise

    def _set_up_session(self) -> None:
        options = self.settings_dict["OPTIONS"]
        with self.wrap_database_errors:
            # A pooler makes up the process id that it gives a new client.
            [(process,)] = self.connection.execute("SELECT pg_backend_pid()")
            self.is_pooled = process != self.connection.info.backend_pid
            if not self.is_pooled and "lock_timeout" not in options.get("options", ""):
                self.connection.execute(f"SET lock_timeout = '{LOCK_TIMEOUT}'")
        # If psycopg had prepared anything, it would forget every prepared statement at a rollback, ours too.
        self.connection.prepare_threshold = None
        quick: Any = QuickCursor(self.connection, prepares=not self.is_pooled or "prepare_threshold" in options)
        deferring: Any = SimpleNamespace(execute=quick.defer)
        self._quick, self._deferring = self.make_cursor(quick), self.make_cursor(deferring)

    def run(self, statement: str, values: Sequence[Any]) -> Any:
        """Give a statement's rows. See `core.sql.run`."""
        if self.queries_logged:  # Django's log can read only its own cursors.
            with self.cursor() as cursor:
                cursor.execute(statement, values)
                return cursor.fetchall() if cursor.description else []
        if self.connection and self.autocommit and statement.lstrip().startswith("SELECT"):
            # A read can be made again, so it takes the place of Django's check that an idle connection still works.
            try:
                rows = self._quick.execute(statement, values)
            except OperationalError:
                if not self.connection.closed:
                    raise
                self.close()
            else:
                self.health_check_done = True
                return rows
        self.close_if_health_check_failed()
        self.ensure_connection()
        return self._quick.execute(statement, values)

    def defer(self, statement: str, values: Sequence[Any]) -> Any:
        """See `core.sql.write`."""
        if self.autocommit or self.queries_logged or not self.connection:
            return self.run(statement, values)
        return self._deferring.execute(statement, values)

    def _rollback(self) -> None:
        self._drop_deferred()
        super()._rollback()  # type: ignore[misc]

    def _savepoint_rollback(self, sid: str) -> None:
        self._drop_deferred()  # Making the savepoint sent all that came before it.
        super()._savepoint_rollback(sid)  # type: ignore[misc]

    def close(self) -> None:
        self._drop_deferred()
        super().close()

    def _drop_deferred(self) -> None:
        if self._quick:
            self._quick.waiting.clear()

    def _commit(self) -> None:
        if self.connection:
            with debug_transaction(self, "COMMIT"), self.wrap_database_errors:
                self._quick.commit()

    def set_autocommit(self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False) -> None:
        """`atomic` turns it off to begin."""
        super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        if self.is_pooled and not autocommit:
            try:
                with self.wrap_database_errors:
                    self.connection.execute(f"SET LOCAL lock_timeout = '{LOCK_TIMEOUT}'")
            except BaseException:
                self.close()  # `atomic` has not begun, so it would never turn autocommit on again.
                raise

    def create_cursor(self, name: str | None = None) -> Any:
        """A named cursor streams the rows of `iterator()`, and must stay in one session until the last."""
        if self._quick and self._quick.waiting:
            self._quick.flush()  # Django's own statements must come after them.
        if name and self.is_pooled and self.autocommit:
            return DetachedCursor(self.get_new_connection(self.get_connection_params()), name)
        return super().create_cursor(name)

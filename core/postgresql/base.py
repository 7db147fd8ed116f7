"""Connections that work the same whether they reach PostgreSQL directly or through a pooler such as PgBouncer.

A pooler may run each transaction in another session, so nothing may be left in one: no setting, prepared statement,
cursor or lock.
"""

from typing import Any

from django.db.backends.postgresql import base

from core.postgresql.cursors import DetachedCursor

LOCK_TIMEOUT = "30s"
PREPARE_THRESHOLD = 5


class DatabaseWrapper(base.DatabaseWrapper):
    is_pooled = False

    def init_connection_state(self) -> None:
        super().init_connection_state()
        options = self.settings_dict["OPTIONS"]
        with self.wrap_database_errors:
            # A pooler makes up the process id that it gives a new client.
            [(process,)] = self.connection.execute("SELECT pg_backend_pid()")
            self.is_pooled = process != self.connection.info.backend_pid
            if not self.is_pooled:
                self.connection.prepare_threshold = options.get("prepare_threshold", PREPARE_THRESHOLD)
                if "lock_timeout" not in options.get("options", ""):
                    self.connection.execute(f"SET lock_timeout = '{LOCK_TIMEOUT}'")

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
        if name and self.is_pooled and self.autocommit:
            return DetachedCursor(self.get_new_connection(self.get_connection_params()), name)
        return super().create_cursor(name)

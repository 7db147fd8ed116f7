"""SQLite has waiting writers sleep and look again, so under load one can lose its turn for a second or more.

The threads of a process therefore queue for their transactions here. SQLite's own lock still keeps processes apart.
"""

import threading

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_turn = threading.Lock()


class DatabaseWrapper(base.DatabaseWrapper):
    has_turn = False

    def set_autocommit(self, autocommit: bool, force_begin_transaction_with_broken_autocommit: bool = False) -> None:
        """`atomic` turns it off to begin, and on again once it has committed or rolled back."""
        if autocommit:
            self._pass_turn()
        else:
            self._await_turn()
        try:
            super().set_autocommit(autocommit, force_begin_transaction_with_broken_autocommit)
        except BaseException:
            self._pass_turn()
            raise

    def close(self) -> None:
        try:
            super().close()
        finally:
            self._pass_turn()

    def _await_turn(self) -> None:
        self.ensure_connection()  # Connecting sets autocommit, which would give the turn away.
        self.has_turn = self.has_turn or _turn.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"])
        if not self.has_turn:
            raise OperationalError("database is locked")

    def _pass_turn(self) -> None:
        if self.has_turn:
            self.has_turn = False
            _turn.release()

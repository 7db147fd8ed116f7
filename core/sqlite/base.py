"""SQLite has waiting writers sleep and look again, so under load one can lose its turn for a second or more.

The threads of a process therefore queue for their transactions here. SQLite's own lock still keeps processes apart,
and a thread rests after a long transaction, so that a series of them does not shut another process out.
"""

import gc
import re
import threading
import time
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

LONG_SECONDS = 0.02
REST_SECONDS = 0.025  # For its first eighth of a second, a waiting writer looks at least this often.
NEVER = 2**30

_turn = threading.Lock()


@lru_cache(maxsize=256)
def _with_question_marks(statement: str) -> str:
    return re.sub("%[s%]", lambda found: "%" if found[0] == "%%" else "?", statement)


class DatabaseWrapper(base.DatabaseWrapper):
    has_turn = False
    turn_began = rests_until = 0.0

    def run(self, statement: str, values: Sequence[Any]) -> Any:
        """Give a statement's rows. See `core.sql.run`. Django's cursor is used only when it has something to add."""
        is_watched = self.queries_logged or self.execute_wrappers
        if is_watched or not self.connection or self.needs_rollback:
            with self.cursor() as cursor:
                return cursor.execute(statement, values).fetchall()
        with self.wrap_database_errors:
            return self.connection.execute(_with_question_marks(statement), values).fetchall()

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
        if self.has_turn:
            return
        self.ensure_connection()  # Connecting sets autocommit, which would give the turn away.
        if (rest := self.rests_until - time.monotonic()) > 0:
            time.sleep(rest)
        self.has_turn = _turn.acquire(timeout=self.settings_dict["OPTIONS"]["timeout"])
        if not self.has_turn:
            raise OperationalError("database is locked")
        self.turn_began, self.thresholds = time.monotonic(), gc.get_threshold()
        gc.set_threshold(*self.thresholds[:2], NEVER)  # A full collection can take longer than the transaction.

    def _pass_turn(self) -> None:
        if self.has_turn:
            self.has_turn = False
            gc.set_threshold(*self.thresholds)
            _turn.release()
            if (now := time.monotonic()) - self.turn_began > LONG_SECONDS:
                self.rests_until = now + REST_SECONDS

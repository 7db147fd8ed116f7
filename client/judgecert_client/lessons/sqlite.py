"""Keeping lessons in a SQLite file that threads and processes share."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakSet

from judgecert_client.lessons.fading import Lesson, Slip
from judgecert_client.lessons.stores import Change

if TYPE_CHECKING:
    from sqlite3 import Connection

WAIT_SECONDS = 0.5
START_SECONDS = 10.0  # Workers start together, and no response is waiting yet.
TABLE = """
    CREATE TABLE IF NOT EXISTS judgecert_lessons (
        scope TEXT NOT NULL, name TEXT NOT NULL, cell TEXT, "grant" TEXT,
        confidence REAL NOT NULL, recent REAL NOT NULL, rest INTEGER NOT NULL
    )
"""
SELECT = 'SELECT name, cell, "grant", confidence, recent, rest FROM judgecert_lessons WHERE scope = ? ORDER BY rowid'

_in_use = threading.Lock()
_connected: WeakSet["SQLiteStore"] = WeakSet()


class SQLiteStore:
    """A store that outlasts its process. It may be made before a fork."""

    def __init__(self, path: str | PathLike[str], *, timeout: float = WAIT_SECONDS) -> None:
        """`timeout` is how long to wait for other threads, and again for other processes."""
        import sqlite3  # Here, since Python can be built without it.

        self.path, self.timeout = Path(path).expanduser().resolve(), timeout
        self._database: Connection | None = None
        try:
            with _in_use, closing(sqlite3.connect(self.path, timeout=START_SECONDS)) as database:
                database.execute(TABLE)
                with suppress(sqlite3.OperationalError):  # Of processes that race to set it, one is enough.
                    database.execute("PRAGMA journal_mode = WAL")
        except sqlite3.Error as error:
            raise ValueError(f"Lessons cannot be kept in {self.path}: {error}.") from error

    def load(self, scope: str) -> list[Lesson]:
        with self._connection() as database:
            return _read(database, scope)

    def update(self, scope: str, change: Change) -> None:
        with self._connection() as database, database:
            database.execute("BEGIN IMMEDIATE")
            rows = [
                (scope, one.slip.name, one.slip.cell, one.slip.grant, one.confidence, one.recent, one.rest)
                for one in change(_read(database, scope))
            ]
            database.execute("DELETE FROM judgecert_lessons WHERE scope = ?", [scope])
            database.executemany("INSERT INTO judgecert_lessons VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def close(self) -> None:
        """Let go of the file. The next use opens it again."""
        with _in_use:
            self._disconnect()

    @contextmanager
    def _connection(self) -> Iterator["Connection"]:
        import sqlite3

        if not _in_use.acquire(timeout=self.timeout):
            raise TimeoutError(f"Other threads kept {self.path} for over {self.timeout:g} s.")
        try:
            if self._database is None:
                database = sqlite3.connect(self.path, timeout=self.timeout, check_same_thread=False)
                database.execute("PRAGMA synchronous = NORMAL")  # A power cut may lose the last jobs, but not the file.
                self._database = database
                _connected.add(self)
            yield self._database
        finally:
            _in_use.release()

    def _disconnect(self) -> None:
        if self._database:
            self._database.close()
        self._database = None


def _read(database: "Connection", scope: str) -> list[Lesson]:
    return [Lesson(Slip(*row[:3]), *row[3:]) for row in database.execute(SELECT, [scope])]


def _before_fork() -> None:
    """Close every connection, and keep them closed: a child that inherits one is wrong about the file's locks."""
    _in_use.acquire()
    for store in _connected:
        store._disconnect()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_parent=_in_use.release, after_in_child=_in_use.release)

"""Where lessons are kept. A scope is a surface and a producer, and has at most a lesson for each of its slips."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from judgecert_client.lessons.fading import Lesson, Slip

if TYPE_CHECKING:
    import sqlite3  # Imported where it is used, since Python can be built without it.

Change = Callable[[list[Lesson]], list[Lesson]]

WAIT_SECONDS = 0.5
TABLE = """
    CREATE TABLE IF NOT EXISTS judgecert_lessons (
        scope TEXT NOT NULL, name TEXT NOT NULL, cell TEXT, "grant" TEXT,
        confidence REAL NOT NULL, recent REAL NOT NULL, rest INTEGER NOT NULL
    )
"""
SELECT = 'SELECT name, cell, "grant", confidence, recent, rest FROM judgecert_lessons WHERE scope = ? ORDER BY rowid'

# A fork waits for this. A child that inherited an open connection would take its locks to be held for ever.
_in_use = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_in_use.acquire, after_in_parent=_in_use.release, after_in_child=_in_use.release)


class LessonStore(Protocol):
    def load(self, scope: str) -> list[Lesson]: ...

    def update(self, scope: str, change: Change) -> None:
        """Replace the scope's lessons with `change` of them, atomically. `change` is pure, so it may be run again."""


class MemoryStore:
    """Keeps lessons for as long as the process runs. A forked worker goes on with its own copy."""

    def __init__(self) -> None:
        self._lessons: dict[str, list[Lesson]] = {}

    def load(self, scope: str) -> list[Lesson]:
        return list(self._lessons.get(scope, ()))

    def update(self, scope: str, change: Change) -> None:
        with _in_use:
            self._lessons[scope] = change(self.load(scope))


class SQLiteStore:
    """Keeps lessons in a file that threads and processes share. It holds no connection between uses."""

    def __init__(self, path: str | PathLike[str], *, timeout: float = WAIT_SECONDS) -> None:
        """`timeout` is how long to wait for other threads, and again for other processes."""
        import sqlite3

        self.path, self.timeout = Path(path).expanduser().resolve(), timeout
        try:
            with self._open(max(timeout, 10)):  # Workers start together, and no response is waiting yet.
                pass
        except sqlite3.Error as error:
            raise ValueError(f"Lessons cannot be kept in {self.path}: {error}.") from error

    def load(self, scope: str) -> list[Lesson]:
        with self._open(self.timeout) as database:
            return _read(database, scope)

    def update(self, scope: str, change: Change) -> None:
        with self._open(self.timeout) as database:
            database.execute("BEGIN IMMEDIATE")
            rows = [
                (scope, one.slip.name, one.slip.cell, one.slip.grant, one.confidence, one.recent, one.rest)
                for one in change(_read(database, scope))
            ]
            database.execute("DELETE FROM judgecert_lessons WHERE scope = ?", [scope])
            database.executemany("INSERT INTO judgecert_lessons VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
            database.execute("COMMIT")

    @contextmanager
    def _open(self, seconds: float) -> Iterator["sqlite3.Connection"]:
        import sqlite3

        if not _in_use.acquire(timeout=seconds):
            raise TimeoutError(f"Other threads kept {self.path} for over {seconds:g} s.")
        try:
            with closing(sqlite3.connect(self.path, timeout=seconds, isolation_level=None)) as database:
                database.execute(TABLE)  # Each time, so that deleting the file is a safe way to start afresh.
                yield database
        finally:
            _in_use.release()


def _read(database: "sqlite3.Connection", scope: str) -> list[Lesson]:
    return [Lesson(Slip(*row[:3]), *row[3:]) for row in database.execute(SELECT, [scope])]

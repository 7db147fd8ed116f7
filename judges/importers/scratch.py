"""Room on disk for what an import must remember about every row, so that its memory stays flat."""

import hashlib
import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from typing import Any


class Scratch:
    """Lists of values by key."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        database.executescript("CREATE TABLE kept (key BLOB, value BLOB); CREATE INDEX by_key ON kept (key)")

    def add(self, key: object, value: Any) -> None:
        self.database.execute("INSERT INTO kept VALUES (?, ?)", (_short(key), pickle.dumps(value)))

    def get(self, key: object) -> list[Any]:
        found = self.database.execute("SELECT value FROM kept WHERE key = ? ORDER BY rowid", (_short(key),))
        return [pickle.loads(value) for (value,) in found]

    def count(self, key: object) -> int:
        return int(self.database.execute("SELECT count(*) FROM kept WHERE key = ?", (_short(key),)).fetchone()[0])

    def lists(self) -> Iterator[list[Any]]:
        """Each key's values, in the order in which the keys were first seen."""
        rows = self.database.execute(
            "SELECT first, value FROM (SELECT key, min(rowid) AS first FROM kept GROUP BY key) "
            "JOIN kept USING (key) ORDER BY first, kept.rowid"
        )
        return ([pickle.loads(value) for _, value in same] for _, same in groupby(rows, lambda row: row[0]))


def _short(key: object) -> bytes:
    """A key may be a whole response, which would make the index as large as the file."""
    return hashlib.blake2b(ascii(key).encode(), digest_size=16).digest()


@contextmanager
def scratch() -> Iterator[Scratch]:
    # With no name, SQLite makes a private file that goes when the connection or the process does.
    database = sqlite3.connect("", check_same_thread=False)
    try:
        yield Scratch(database)
    finally:
        database.close()

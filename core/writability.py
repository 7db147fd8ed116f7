"""Whether the database can take a write. One on a full disk still answers every read."""

import sqlite3
import tempfile
import time
from pathlib import Path

from django.db import DatabaseError, connection

from core import sql
from core.errors import causes

FULL, READ_ONLY = "the database's disk is full", "the database is read-only"
SQLITE_FAULTS = {sqlite3.SQLITE_FULL: FULL, sqlite3.SQLITE_READONLY: READ_ONLY}
POSTGRESQL_FAULTS = {"53100": FULL, "25006": READ_ONLY}
TRIAL_BYTES = 256 * 1024
MEMORY_SECONDS = 30

_full_until = 0.0


def fault() -> str | None:
    """Say why a write would fail. It takes no lock, so that it never waits behind one."""
    if not sql.on_postgresql():
        return _trial_write(Path(connection.settings_dict["NAME"]).parent)
    if sql.run("SELECT current_setting('transaction_read_only')") == [("on",)]:  # A standby, or a host out of room.
        return READ_ONLY
    return FULL if time.monotonic() < _full_until else None


def note_failure(error: DatabaseError) -> str | None:
    """Say why a write failed, if for one of these reasons. PostgreSQL tells of its disk in no other way."""
    global _full_until
    for cause in causes(error):
        if found := SQLITE_FAULTS.get(getattr(cause, "sqlite_errorcode", 0)):
            return found
        if found := POSTGRESQL_FAULTS.get(getattr(cause, "sqlstate", "")):
            if found == FULL:
                _full_until = time.monotonic() + MEMORY_SECONDS
            return found
    return None


def _trial_write(folder: Path) -> str | None:
    """A real write meets quotas and read-only mounts too, which the count of free blocks would miss."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(TRIAL_BYTES))
    except OSError as error:
        return f"the database's folder cannot be written to ({error.strerror})"
    return None

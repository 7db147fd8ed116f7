"""Whether the database can take a write. One on a full disk still answers every read."""

import sqlite3
import tempfile
from pathlib import Path

from django.db import DatabaseError, connection, transaction

from core import sql
from core.errors import causes

FULL, READ_ONLY = "the database's disk is full", "the database is read-only"
FAULTS = {sqlite3.SQLITE_FULL: FULL, sqlite3.SQLITE_READONLY: READ_ONLY, "53100": FULL, "25006": READ_ONLY}
TRIAL_BYTES = 256 * 1024
# PostgreSQL does not say how much room it has. With so little memory, it must spill these rows beside its tables.
LITTLE_MEMORY = "SELECT set_config('work_mem', '64kB', true), set_config('temp_tablespaces', '', true)"
SPILL = "SELECT count(*) FROM generate_series(1, 20000)"


def fault() -> str | None:
    """Say why a write would fail. It writes to a scratch file, so that it never waits behind a lock."""
    return _try_postgresql() if sql.on_postgresql() else _try_folder(Path(connection.settings_dict["NAME"]).parent)


def fault_behind(error: DatabaseError) -> str | None:
    """Say why a write failed, if for one of these reasons."""
    codes = (getattr(cause, name, None) for cause in causes(error) for name in ("sqlite_errorcode", "sqlstate"))
    return next((FAULTS[code] for code in codes if code in FAULTS), None)


def _try_postgresql() -> str | None:
    if sql.run("SELECT current_setting('transaction_read_only')") == [("on",)]:  # A standby, or a host out of room.
        return READ_ONLY
    try:
        with transaction.atomic():
            sql.run(LITTLE_MEMORY)
            sql.run(SPILL)
    except DatabaseError as error:
        return fault_behind(error)  # A limit on temporary files is no fault.
    return None


def _try_folder(folder: Path) -> str | None:
    """A real write meets quotas and read-only mounts too, which the count of free blocks would miss."""
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            file.write(bytes(TRIAL_BYTES))
    except OSError as error:
        return f"the database's folder cannot be written to ({error.strerror})"
    return None

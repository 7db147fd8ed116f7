"""Bringing the database up to date, in one process at a time."""

import fcntl
import logging
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from certification.jobs import request_refresh
from core.errors import Conflict, Forbidden, causes
from core.locks import NAMESPACE, Lock
from judges.models import Cell

log = logging.getLogger(__name__)

LONGEST_WAIT_SECONDS = 600
POLL_SECONDS = 0.25
NOT_ALLOWED = {"42501", "3F000"}  # PostgreSQL's codes for a missing privilege, and for no schema that may be used.


def migrate() -> None:
    if connection.vendor == "sqlite":
        with _file_lock():
            _apply()
        return
    with explaining_privileges():
        if pending_migrations():
            with _database_lock():
                _apply()


def pending_migrations() -> int:
    executor = MigrationExecutor(connection)
    return len(executor.migration_plan(executor.loader.graph.leaf_nodes()))


@contextmanager
def explaining_privileges() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        if denial := next((one for one in causes(error) if getattr(one, "sqlstate", None) in NOT_ALLOWED), None):
            raise not_the_owner(str(denial).splitlines()[0]) from None
        raise


def not_the_owner(symptom: str) -> Forbidden:
    with connection.cursor() as cursor:
        cursor.execute("SELECT quote_ident(current_user), quote_ident(current_database())")
        user, database = cursor.fetchone()
    return Forbidden(
        "not_the_owner",
        f"The user {user} must own the database and its tables: {symptom}. "
        f"Have an administrator run ALTER DATABASE {database} OWNER TO {user}, "
        f"and REASSIGN OWNED BY whoever made any tables in it TO {user}.",
    )


def _apply() -> None:
    if pending_migrations():
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        with transaction.atomic():  # A new release may report more about each cell.
            request_refresh(Cell.objects.values_list("id", flat=True))


@contextmanager
def _file_lock() -> Iterator[None]:
    """Taken before connecting: processes that race to switch a new file to WAL can fail."""
    settings.HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
    with (settings.HOME / "migrate.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@contextmanager
def _database_lock() -> Iterator[None]:
    """Held by a transaction on a second connection, since a pooler would hand a session's lock on to a stranger."""
    started, has_said = time.monotonic(), False
    with closing(connection.copy()) as holder, holder.cursor() as cursor:
        while True:
            cursor.execute("BEGIN")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
            cursor.execute("SELECT pg_try_advisory_xact_lock(%s, %s)", [NAMESPACE, Lock.MIGRATIONS.value])
            if cursor.fetchone()[0]:
                break
            cursor.execute("ROLLBACK")  # Waiting in the transaction could take the pool's last connection.
            if time.monotonic() - started > LONGEST_WAIT_SECONDS:
                detail = "Another process still holds the lock on migrations. If none is running, restart the pooler."
                raise Conflict("migrating", detail)
            if not has_said:
                log.warning("Waiting for another process to finish migrating the database")
                has_said = True
            time.sleep(POLL_SECONDS)
        yield

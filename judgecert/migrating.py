"""Bringing the database up to date, in one process at a time."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from certification.jobs import request_refresh
from core.locks import NAMESPACE, Lock
from judges.models import Cell


def migrate() -> None:
    with _alone():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            with transaction.atomic():  # A new release may report more about each cell.
                request_refresh(Cell.objects.values_list("id", flat=True))


@contextmanager
def _alone() -> Iterator[None]:
    if connection.vendor == "sqlite":
        # Taken before connecting: processes that race to switch a new file to WAL can fail.
        settings.HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
        with (settings.HOME / "migrate.lock").open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s, %s)", [NAMESPACE, Lock.MIGRATIONS.value])
        try:
            yield
        finally:
            cursor.execute("SELECT pg_advisory_unlock(%s, %s)", [NAMESPACE, Lock.MIGRATIONS.value])

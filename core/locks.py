"""Locks that last until the transaction ends.

They are always taken in one order: contracts or telemetry, then cells by id, then the ledger's head.
On SQLite every transaction already holds the one write lock.
"""

from enum import IntEnum

from django.db import connection
from django.db.transaction import TransactionManagementError

NAMESPACE = 0x6A63  # Keeps these clear of other programs' advisory locks.


class Lock(IntEnum):
    MIGRATIONS = 0
    CONTRACTS = 1
    LEDGER = 2
    TELEMETRY = 3


def hold(lock: Lock) -> None:
    if not connection.in_atomic_block:
        raise TransactionManagementError(f"{lock.name} can only be held inside a transaction")
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s, %s)", [NAMESPACE, lock.value])

"""Locks that last until the transaction ends.

They are always taken in one order: contracts or telemetry, then cells by id, then the ledger's head.
On SQLite every transaction already holds the one write lock.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import IntEnum
from typing import TypeVar

from django.db import connection, transaction
from django.db.transaction import TransactionManagementError

NAMESPACE = 0x6A63  # Keeps these clear of other programs' advisory locks.
TRIES = 3

Locked = TypeVar("Locked")
Done = TypeVar("Done")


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


@contextmanager
def rolled_back() -> Iterator[None]:
    """A transaction for trying something out."""
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@contextmanager
def locked_after(
    work: Callable[[], Done], *, lock: Callable[[], Locked], mark: Callable[[], object]
) -> Iterator[tuple[Locked, Done]]:
    """Do long work with nothing locked, then open a transaction and `lock`. Gives what the two returned.

    `mark` is a quick summary of what the work rests on. If the mark under the lock is not the one from before the work,
    the work is done again; in the end under the lock, so that constant change cannot starve it.
    """
    for _ in range(TRIES):
        before = mark()
        try:
            done = work()
        except Exception:
            if mark() == before:
                raise
            continue  # It may have read some rows before a change and some after.
        with transaction.atomic():
            locked = lock()
            if mark() == before:
                yield locked, done
                return
    with transaction.atomic():
        yield lock(), work()

"""One commit for several threads. SQLite has one writer, and a small transaction spends a third of its turn committing.

The first thread to ask takes the write lock, and does the work of all who ask before it has finished. Nobody has a
result until the commit is on disk.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from django.db import OperationalError, transaction

from core.sql import on_postgresql

T = TypeVar("T")


class _Task(NamedTuple):
    work: Callable[[], Any]
    outcome: Future[Any]


class _Groups:
    """Keeps one group open to newcomers. Each thread waits for its own task, so none outgrows the number of threads."""

    def __init__(self) -> None:
        self._lock, self._open = threading.Lock(), list[_Task]()

    def join(self, task: _Task) -> list[_Task]:
        with self._lock:
            self._open.append(task)
            return self._open

    def close(self, group: list[_Task]) -> None:
        with self._lock:
            if group is self._open:
                self._open = []


_groups = _Groups()
_ALONE = object()  # The outcome of every task in a group in which one raised.


def in_a_shared_transaction(work: Callable[[], T]) -> T:
    """Run short work in a transaction. It may run on another thread, and again after a rollback."""
    if not on_postgresql() and transaction.get_autocommit():
        group = _groups.join(task := _Task(work, Future()))
        if group[0] is task:
            _lead(group)
        result: T = task.outcome.result()
        if result is not _ALONE:
            return result
    with transaction.atomic():
        return work()


def _lead(group: list[_Task]) -> None:
    try:
        results = _commit(group)
    except OperationalError as error:  # The database is locked or full, and each would only wait to hear it again.
        for task in group:
            task.outcome.set_exception(error)
    except BaseException as error:
        for task in group:
            task.outcome.set_result(_ALONE)
        if not isinstance(error, Exception):
            raise
    else:
        for task, result in zip(group, results, strict=True):
            task.outcome.set_result(result)


def _commit(group: list[_Task]) -> list[Any]:
    try:
        with transaction.atomic():
            results = [task.work() for task in group]  # It may grow meanwhile.
            _groups.close(group)
            return results + [task.work() for task in group[len(results) :]]
    finally:
        _groups.close(group)

"""One commit for several threads. SQLite has one writer, and a small transaction spends a third of its turn committing.

The first thread to ask takes the write lock, and does the work of all who ask before it has finished. Nobody has a
result until the commit is on disk.
"""

import logging
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple, TypeVar

from django.db import transaction

from core.sql import on_postgresql

T = TypeVar("T")
log = logging.getLogger(__name__)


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


def in_a_shared_transaction(work: Callable[[], T]) -> T:
    """Run short work in a transaction. It may run on another thread, and again after a rollback.

    Work that raises makes its whole group start again, so it should return the refusals that it expects.
    """
    if on_postgresql() or not transaction.get_autocommit():
        with transaction.atomic():
            return work()
    group = _groups.join(task := _Task(work, Future()))
    if group[0] is task:
        _lead(group)
    result: T = task.outcome.result()
    return result


def _lead(group: list[_Task]) -> None:
    """See that each task gets an outcome. If the lock cannot be had, that is the outcome of all."""
    try:
        _try_together(group)
        for task in _unanswered(group):  # One of them failed, so each is now tried by itself, in order.
            try:
                task.outcome.set_result(transaction.atomic(task.work)())
            except Exception as error:
                task.outcome.set_exception(error)
    except BaseException as error:
        for task in _unanswered(group):
            task.outcome.set_exception(error)


def _try_together(group: list[_Task]) -> None:
    results: list[Any] = []
    began = False

    def answer() -> None:
        for task, result in zip(group, results, strict=True):
            task.outcome.set_result(result)

    try:
        with transaction.atomic():
            began = True
            transaction.on_commit(answer)
            results += [task.work() for task in group]  # It may grow meanwhile.
            _groups.close(group)
            results += [task.work() for task in group[len(results) :]]
    except Exception:
        if not began:
            raise
        log.exception("A shared transaction failed")


def _unanswered(group: list[_Task]) -> list[_Task]:
    _groups.close(group)
    return [task for task in group if not task.outcome.done()]

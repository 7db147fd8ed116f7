"""Where lessons are kept. A scope is a surface and a producer, and has at most a lesson for each of its slips."""

import os
import threading
from collections.abc import Callable
from typing import Protocol

from judgecert_client.lessons.fading import Lesson

Change = Callable[[list[Lesson]], list[Lesson]]

_in_use = threading.Lock()
if hasattr(os, "register_at_fork"):  # Or a child could inherit it held, by a thread that it does not have.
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

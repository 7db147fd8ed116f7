"""The only difference between the two clients: how they call the user's functions, and how they wait.

The logic is written once, as coroutines. Under `Blocking` they never suspend, so `finish` runs them
with no event loop.
"""

import asyncio
import concurrent.futures
import contextvars
import inspect
import threading
import time
from collections.abc import Callable, Collection, Coroutine, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, Protocol, TypeVar

T = TypeVar("T")


class Runner(Protocol):
    async def call(self, function: Callable[..., Any], *args: Any) -> Any: ...

    async def wait(self, future: Future[T], seconds: float | None) -> T: ...

    async def sleep(self, seconds: float) -> None: ...

    async def start(self, work: Coroutine[Any, Any, T], *, alone: bool) -> "Future[T] | asyncio.Future[T]":
        """Start work beside other work. If it will be `alone`, it stays on the caller's thread."""

    async def wait_for_any(self, futures: Collection[Any], seconds: float) -> None: ...

    async def together(self, works: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
        """Run these at the same time, and return their results in order."""


class Blocking:
    async def call(self, function: Callable[..., Any], *args: Any) -> Any:
        result = function(*args)
        if inspect.iscoroutine(result):
            result.close()
            raise TypeError(f"{function!r} is async, so it needs AsyncClient.")
        return result

    async def wait(self, future: Future[T], seconds: float | None) -> T:
        return future.result(seconds)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def start(self, work: Coroutine[Any, Any, T], *, alone: bool) -> Future[T]:
        if not alone:
            context = contextvars.copy_context()
            return in_background(lambda: context.run(finish, work))
        future: Future[T] = Future()
        try:
            future.set_result(await work)
        except Exception as error:
            future.set_exception(error)
        return future

    async def wait_for_any(self, futures: Collection[Any], seconds: float) -> None:
        concurrent.futures.wait(futures, seconds, concurrent.futures.FIRST_COMPLETED)

    async def together(self, works: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
        """Keep the first on the caller's thread, so that a lone judge need not be fit for threads."""
        futures: dict[int, Future[T]] = {}
        with suppress(RuntimeError):  # No thread could be started, so the rest take turns.
            for place, work in enumerate(works[1:], 1):
                futures[place] = await self.start(work, alone=False)
        return [futures[place].result() if place in futures else await work for place, work in enumerate(works)]


class Awaiting:
    async def call(self, function: Callable[..., Any], *args: Any) -> Any:
        """A plain function runs on a thread, since it may well wait for a model."""
        is_async = inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)
        result = function(*args) if is_async else await asyncio.to_thread(function, *args)
        return await result if inspect.isawaitable(result) else result

    async def wait(self, future: Future[T], seconds: float | None) -> T:
        return await asyncio.wait_for(asyncio.wrap_future(future), seconds)

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)

    async def start(self, work: Coroutine[Any, Any, T], *, alone: bool) -> asyncio.Future[T]:
        return asyncio.create_task(work)

    async def wait_for_any(self, futures: Collection[Any], seconds: float) -> None:
        await asyncio.wait(list(futures), timeout=seconds, return_when=asyncio.FIRST_COMPLETED)

    async def together(self, works: Sequence[Coroutine[Any, Any, T]]) -> list[T]:
        """Keep a lone work in the caller's task, where a cancellation cannot come before its first line."""
        return [await works[0]] if len(works) == 1 else await asyncio.gather(*works)


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as stop:
        result: T = stop.value
        return result
    raise RuntimeError("A blocking call tried to suspend.")


def in_background(work: Callable[[], T]) -> Future[T]:
    """On a daemon thread, not in a pool: work that hangs must hold up neither other calls nor the exit."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except BaseException as error:  # Even an exit, or whoever waits for the future would wait for ever.
            future.set_exception(error)

    threading.Thread(target=run, name="judgecert-client", daemon=True).start()
    return future

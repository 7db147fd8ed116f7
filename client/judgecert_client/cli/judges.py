"""Finding the judge that `--judge` names."""

import asyncio
import inspect
import pkgutil
import sys
import threading
from collections.abc import Awaitable
from pathlib import Path
from typing import Any

from judgecert_client.contracts import Cell
from judgecert_client.grounded import GroundedJudge
from judgecert_client.judging import Judge, Response


def find_judge(name: str | None) -> Judge:
    if name is None:
        try:
            return GroundedJudge()
        except ValueError:
            raise ValueError(
                "Set OPENAI_BASE_URL to the model's endpoint, with http:// or https://, or give --judge."
            ) from None
    if name.count(":") != 1 or name.partition(":")[0].endswith(".py"):
        raise ValueError(f"--judge takes module:function, such as my_judges:critic, and not {name!r}.")
    sys.path.insert(0, str(Path.cwd()))  # As `python -m` has it.
    try:
        found = pkgutil.resolve_name(name)
        found = found() if inspect.isclass(found) else found
    except Exception as error:  # Importing runs the user's code.
        raise ValueError(f"Cannot load the judge {name}. {type(error).__name__}: {error}") from error
    if not callable(found):
        raise ValueError(f"{name} is not a function of a cell and a response.")
    return _blocking(found, name)


def _blocking(function: Any, name: str) -> Judge:
    """Let threads call a function that may be async. They share one event loop, as its connections need."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="judgecert-judge", daemon=True).start()

    async def awaited(result: Awaitable[Any]) -> Any:
        return await result

    def judge(cell: Cell, response: Response) -> Any:
        result = function(cell, response)
        return (
            asyncio.run_coroutine_threadsafe(awaited(result), loop).result() if inspect.isawaitable(result) else result
        )

    judge.__module__, judge.__qualname__ = name.split(":")
    return judge

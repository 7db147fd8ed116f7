"""Getting a whole draft from the producer, and running the code checks on it."""

from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from judgecert_client.judging import Response
from judgecert_client.results import Draft, Feedback, Request
from judgecert_client.runners import Runner

Produce = Callable[[Request, Feedback | None], Any]
Check = Callable[[Response], bool | str]


async def write_draft(runner: Runner, produce: Produce, request: Request, feedback: Feedback | None) -> Draft:
    """Call the producer. A stream is read to its end, since only a whole response can be judged."""
    made = await runner.call(produce, request, feedback)
    draft = made if isinstance(made, Draft) else Draft(made)
    if isinstance(draft.output, Iterator):
        return replace(draft, output=await runner.call(_join, draft.output))
    if isinstance(draft.output, AsyncIterator):
        return replace(draft, output=await runner.call(_read_async_stream, draft.output))
    return draft


def failed_checks(checks: Mapping[str, Check], response: Response) -> dict[str, str]:
    """Run the checks, and return what each that failed found wrong."""
    return {name: fault for name, check in checks.items() if (fault := _fault(name, check, response))}


def _join(stream: Iterable[Any]) -> str:
    pieces = [piece for piece in stream if piece is not None]  # SDKs give None for a chunk with no text.
    for piece in pieces:
        if not isinstance(piece, str):
            raise TypeError(f"A producer's stream must yield the text of each chunk, not a {type(piece).__name__}.")
    return "".join(pieces)


async def _read_async_stream(stream: AsyncIterator[Any]) -> str:
    return _join([piece async for piece in stream])


def _fault(name: str, check: Check, response: Response) -> str | None:
    try:
        verdict = check(response)
    except Exception as error:  # Such as a parser's, whose message is the best feedback there is.
        return f"The check {name!r} failed: {error}"
    if isinstance(verdict, str):
        return verdict or f"The check {name!r} failed."
    return None if verdict else f"The check {name!r} failed."

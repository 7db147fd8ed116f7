"""Running a contract's judge on any OpenAI-compatible endpoint."""

import asyncio
import copy
import itertools
import os
import random
import time
from collections.abc import AsyncGenerator, Awaitable, Callable
from dataclasses import replace
from typing import Any, Self

import httpx

from judgecert_client.completions import read_completion
from judgecert_client.contracts import Cell
from judgecert_client.endpoint import Endpoint
from judgecert_client.judging import Judgement, Response
from judgecert_client.prompting import chat_request
from judgecert_client.runners import Awaiting, Blocking, Runner, finish
from judgecert_client.scoring.faults import Kind, diagnose

TIMEOUT, RETRIES, FIRST_PAUSE = 60.0, 2, 0.5

Post = Callable[[dict[str, Any]], Awaitable[httpx.Response]]


class Grounded:
    """What the two judges share."""

    _runner: Runner

    def __init__(
        self,
        base_url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = TIMEOUT,
        retries: int = RETRIES,
        deployment: str | None = None,
    ) -> None:
        """`base_url` and `api_key` default to OPENAI_BASE_URL and OPENAI_API_KEY. Nothing is sent yet."""
        self._endpoint = Endpoint(base_url, api_key, deployment, timeout)
        self._timeout, self._retries = timeout, retries
        # By process, and by event loop. A connection that two of either shared would hand one the other's verdict.
        self._pools: dict[Any, Any] = {}

    def without_retries(self) -> Self:
        """Return this judge, on the same connections, for a caller that waits out rate limits itself."""
        once = copy.copy(self)
        once._retries = 0
        return once

    async def _judge(self, cell: Cell, response: Response, post: Post) -> Judgement:
        request, started = self._endpoint.routed(chat_request(cell, response)), time.monotonic()
        reply = await self._persist(post, request, deadline=started + self._timeout)
        try:
            completion = reply.json()
        except (ValueError, RecursionError):
            return Judgement({}, cell.model, error="The reply is not JSON.", answered=False)
        judgement = read_completion(cell, completion, shown=request["messages"][-1]["content"])
        return replace(judgement, usage={**(judgement.usage or {}), "seconds": time.monotonic() - started})

    async def _persist(self, post: Post, request: dict[str, Any], deadline: float) -> httpx.Response:
        """Send a request again after a rate limit or an outage. An answer, however poor, is never asked for twice."""
        for failures in itertools.count():
            try:
                reply = await post(request)
                self._endpoint.raise_for_status(reply)
                break
            except httpx.HTTPError as error:
                fault = diagnose(error)
                pause = fault.retry_after or FIRST_PAUSE * 2**failures * random.uniform(0.5, 1)
                if fault.kind is not Kind.PASSING or failures >= self._retries or time.monotonic() + pause > deadline:
                    raise
            await self._runner.sleep(pause)
        return reply


class GroundedJudge(Grounded):
    """The contract's judge. One may be shared by threads, and made before a fork."""

    _runner = Blocking()

    def __call__(self, cell: Cell, response: Response) -> Judgement:
        return finish(self._judge(cell, response, self._post))

    def close(self) -> None:
        if http := self._pools.pop(os.getpid(), None):
            http.close()

    async def _post(self, request: dict[str, Any]) -> httpx.Response:
        process = os.getpid()
        http: httpx.Client = self._pools.get(process) or self._pools.setdefault(
            process, httpx.Client(**self._endpoint.options)
        )
        return http.post(self._endpoint.url, json=request)


class AsyncGroundedJudge(Grounded):
    """`GroundedJudge` for asyncio. One may serve any number of event loops, in turn or at once."""

    _runner = Awaiting()

    async def __call__(self, cell: Cell, response: Response) -> Judgement:
        return await self._judge(cell, response, self._post)

    async def close(self) -> None:
        if pool := self._pools.get((os.getpid(), asyncio.get_running_loop())):
            await pool[1].aclose()

    async def _post(self, request: dict[str, Any]) -> httpx.Response:
        owner = os.getpid(), asyncio.get_running_loop()
        if owner not in self._pools:
            http = httpx.AsyncClient(**self._endpoint.options)
            self._pools[owner] = http, (lifetime := self._lifetime(owner, http))
            await anext(lifetime)
        reply: httpx.Response = await self._pools[owner][0].post(self._endpoint.url, json=request)
        return reply

    async def _lifetime(self, owner: object, http: httpx.AsyncClient) -> AsyncGenerator[None]:
        """Close a loop's connections when it ends. Finishing open generators is asyncio's only hook for that."""
        try:
            yield
        finally:
            del self._pools[owner]
            await http.aclose()

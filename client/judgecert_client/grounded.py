"""Running a contract's judge on any OpenAI-compatible endpoint."""

import os
from typing import Any

import httpx

from judgecert_client.connection import address
from judgecert_client.contracts import Cell
from judgecert_client.judging import Judgement, Response
from judgecert_client.prompting import chat_request, read_completion

TIMEOUT = 60.0
PATH = "/chat/completions"


class GroundedJudge:
    """`base_url` and `api_key` default to OPENAI_BASE_URL and OPENAI_API_KEY."""

    def __init__(self, base_url: str | None = None, api_key: str | None = None, *, timeout: float = TIMEOUT) -> None:
        self._http = httpx.Client(**_endpoint(base_url, api_key), timeout=timeout)

    def __call__(self, cell: Cell, response: Response) -> Judgement:
        return _judgement(cell, self._http.post(PATH, json=chat_request(cell, response)))

    def close(self) -> None:
        self._http.close()


class AsyncGroundedJudge:
    def __init__(self, base_url: str | None = None, api_key: str | None = None, *, timeout: float = TIMEOUT) -> None:
        self._http = httpx.AsyncClient(**_endpoint(base_url, api_key), timeout=timeout)

    async def __call__(self, cell: Cell, response: Response) -> Judgement:
        return _judgement(cell, await self._http.post(PATH, json=chat_request(cell, response)))

    async def close(self) -> None:
        await self._http.aclose()


def _endpoint(base_url: str | None, api_key: str | None) -> dict[str, Any]:
    if api_key is None and not base_url:  # The environment's key goes to the environment's address alone.
        api_key = os.environ.get("OPENAI_API_KEY")
    headers = {"Authorization": f"Bearer {api_key.strip()}"} if api_key else {}
    return {"base_url": address(base_url, "OPENAI_BASE_URL"), "headers": headers}


def _judgement(cell: Cell, reply: httpx.Response) -> Judgement:
    if not reply.is_success:  # httpx's own message holds the address, which may hold a password.
        message = f"The endpoint answered {reply.status_code} {reply.reason_phrase}."
        raise httpx.HTTPStatusError(message, request=reply.request, response=reply)
    try:
        return read_completion(cell, reply.json())
    except ValueError:
        return Judgement({}, cell.model, error="The reply is not JSON.", answered=False)

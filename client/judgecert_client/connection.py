"""Requests to the server. Every way in which one can fail is a ServerError."""

import math
import os
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any

import httpx

from judgecert_client.older_servers import older_body, refuses_newer_field, without_newer_fields
from judgecert_client.runners import Runner, in_background


class ServerError(Exception):
    """`status` and `code` are the server's, where it answered with a problem document."""

    def __init__(
        self, detail: str, status: int | None = None, code: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(detail)
        self.status, self.code, self.retry_after = status, code, retry_after


def is_passing(status: int) -> bool:
    """Say whether an HTTP status tells of a rate limit or an outage, which may be over on another try."""
    return status in (408, 425, 429) or status >= 500


def retry_after(headers: Any) -> float | None:
    """Read how many seconds a reply's headers ask us to wait, whether as a number or as a date."""
    given, seconds = headers and (headers.get("Retry-After") or headers.get("retry-after")), 0.0
    with suppress(TypeError, ValueError):
        seconds = parsedate_to_datetime(str(given)).timestamp() - time.time()
    with suppress(TypeError, ValueError):
        seconds = float(given)
    return seconds if 0 < seconds < math.inf else None


def configured(given: str | None, variable: str) -> str:
    value = (given or os.environ.get(variable, "")).strip()
    if not value:
        raise ValueError(f"Set {variable}, or pass its value as an argument.")
    return value


def address(given: str | None, variable: str) -> str:
    url = configured(given, variable)
    if not url.startswith(("http://", "https://")):
        raise ValueError(f"{url!r} must start with http:// or https://.")
    return url.rstrip("/")


class Connection:
    def __init__(self, url: str, token: str, transport: httpx.BaseTransport | None) -> None:
        self.url, self.token, self.transport = url, token, transport
        self.tls = httpx.create_ssl_context()  # Slow to make, so it is made before any time limit runs.
        self.open()

    def open(self) -> None:
        self.http = httpx.Client(base_url=f"{self.url}/api/v1", transport=self.transport, verify=self.tls)

    def send(
        self,
        path: str,
        seconds: float,
        body: bytes | None = None,
        query: dict[str, str] | None = None,
        token: str | None = None,
    ) -> dict[str, Any]:
        """A POST if there is a body. `seconds` limits each read, not the whole exchange."""
        headers = {"Authorization": f"Bearer {token or self.token}", "Content-Type": "application/json"}
        request = partial(self.http.request, "POST" if body else "GET", path, headers=headers, timeout=seconds)
        try:
            reply = request(content=body, params=query)
            if refuses_newer_field(reply):  # Any calls that it did take are duplicates the second time.
                reply = request(content=body and older_body(body), params=query and without_newer_fields(query))
        except Exception as error:  # httpx lets some of its transport's errors through as they are.
            raise ServerError(f"{path}: {type(error).__name__}: {error}") from error
        return _document(path, reply)

    async def ask(self, runner: Runner, path: str, seconds: float, **request: Any) -> dict[str, Any]:
        """Like `send`, but `seconds` covers everything, even a slow name lookup or a reply that trickles in."""
        try:
            return await runner.wait(in_background(lambda: self.send(path, seconds, **request)), seconds)
        except TimeoutError:
            raise ServerError(f"{path}: no reply within {seconds:g} s") from None
        except RuntimeError as error:  # No thread could be started.
            raise ServerError(f"{path}: {error}") from error


def _document(path: str, reply: httpx.Response) -> dict[str, Any]:
    try:
        document = reply.json()
    except (ValueError, RecursionError):
        document = None
    if not isinstance(document, dict):
        detail = f"{path}: the reply ({reply.status_code}) is not a JSON object"
        raise ServerError(detail, reply.status_code, retry_after=retry_after(reply.headers))
    if reply.status_code != httpx.codes.OK:
        detail = f"{path}: {reply.status_code} {document.get('detail', reply.reason_phrase)}"
        raise ServerError(detail, reply.status_code, document.get("code"), retry_after(reply.headers))
    return document

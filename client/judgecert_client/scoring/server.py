"""The requests of a long run. Unlike the loop's, they wait out a rate limit or an outage, and then raise."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

import httpx

from judgecert_client.connection import ServerError, is_passing
from judgecert_client.judging import Call, Response, encode
from judgecert_client.outbox import batch_body, take_batch
from judgecert_client.replies import Receipt, malformed, read_receipt
from judgecert_client.scoring.backoff import Backoff
from judgecert_client.scoring.progress import Progress
from judgecert_client.session import Session

SECONDS = 60.0


class Server:
    def __init__(self, session: Session, operator_token: str | None, patience: float, progress: Progress) -> None:
        self.connection, self.runner = session.connection, session.runner
        self.operator_token, self.patience, self.progress = operator_token, patience, progress
        self.reached = False  # Until it is, silence more likely means a wrong address than an outage.

    async def ask(self, path: str, *, as_operator: bool = True, once: bool = False, **request: Any) -> dict[str, Any]:
        """Make a request. One that must happen `once` is sent again only after a 429, which says that it did not."""
        token, backoff = self.operator_token if as_operator else None, Backoff(self.patience)
        while True:
            try:
                reply = await self.connection.ask(self.runner, path, SECONDS, token=token, **request)
            except ServerError as error:
                limited = error.status == httpx.codes.TOO_MANY_REQUESTS
                away = is_passing(error.status) if error.status else self.reached
                if not limited and (once or not away):
                    raise
                if (pause := backoff.pause(error.retry_after)) is None:
                    detail = f"The server {backoff.why_not(error.retry_after)}. {error}"
                    raise ServerError(detail, error.status, error.code, error.retry_after) from error
                self.progress.note(f"Waiting for the server. {error}")
                await self.runner.sleep(pause)
            else:
                self.reached = True
                return reply

    async def responses(self, path: str) -> dict[str, Response]:
        """Read every page of a list of responses, by digest."""
        found: dict[str, Response] = {}
        cursor: str | None = ""
        while cursor is not None:
            rows, cursor = _read_page(await self.ask(path, query={"cursor": cursor} if cursor else None))
            if cursor is not None and rows.keys() <= found.keys():
                raise malformed("the list's next page")
            found |= rows
        return found

    async def send_rows(self, path: str, key: str, rows: Iterable[Mapping[str, Any]]) -> None:
        """Send rows as the list `key`, as the operator."""
        for batch in _batches(rows):
            await self.ask(path, body=batch_body(batch, key))

    async def report(self, calls: Iterable[Call]) -> list[Receipt]:
        """Report calls under the client's own token."""
        return [
            read_receipt(await self.ask("/calls", body=batch_body(batch), as_operator=False), len(batch))
            for batch in _batches(calls)
        ]


def _batches(rows: Iterable[Mapping[str, Any]]) -> Iterator[list[bytes]]:
    waiting = deque(map(encode, rows))
    while waiting:
        yield take_batch(waiting)


def _read_page(page: Mapping[str, Any]) -> tuple[dict[str, Response], str | None]:
    """Only the cursor is taken from `next`: behind a proxy its host may be wrong, and the token must not go there."""
    parts = [part.name for part in fields(Response)]
    try:
        rows = {row["digest"]: Response(**{part: row.get(part) for part in parts}) for row in page["results"]}
        return rows, httpx.URL(page["next"]).params["cursor"] if page["next"] else None
    except (KeyError, TypeError, httpx.InvalidURL):
        raise malformed("a page of responses") from None

"""The requests that a producer makes while a response waits. None raises, and none outlasts the time limit."""

import atexit
import logging
import os
import time
from typing import Any
from weakref import WeakSet

import httpx

from judgecert_client.connection import Connection, ServerError
from judgecert_client.contracts import Cell
from judgecert_client.judging import Call, encode
from judgecert_client.outbox import Outbox, batch_body
from judgecert_client.replies import (
    NO_DECISION,
    Decision,
    Grant,
    details,
    read_decision,
    read_draft_decision,
    read_grant,
)
from judgecert_client.runners import Runner

log = logging.getLogger(__name__)

CLOSE_SECONDS = 5.0

_outboxes: WeakSet[Outbox] = WeakSet()


class Session:
    def __init__(self, connection: Connection, runner: Runner, time_limit: float, buffer_bytes: int) -> None:
        self.connection, self.runner, self.time_limit = connection, runner, time_limit
        self.outbox = Outbox(connection, buffer_bytes)
        _outboxes.add(self.outbox)

    async def decide(self, calls: list[Call]) -> list[Decision]:
        """Report one draft's calls, and give each one's decision. A call that gets no answer waits in the outbox."""
        bodies = [body for call in calls if (body := self._encoded(call))]
        if len(bodies) < len(calls):  # The others cannot be decided without it, but they are still evidence.
            for body in bodies:
                self.outbox.put(body)
            return [Decision(NO_DECISION)] * len(calls)
        deadline = time.monotonic() + self.time_limit
        if len(calls) > 1 and (decisions := await self._decide_together(calls, bodies)):
            return decisions
        seconds = self.time_limit if len(calls) == 1 else max(0.0, deadline - time.monotonic())
        alone = [self._decide_alone(call, body, seconds) for call, body in zip(calls, bodies, strict=True)]
        return await self.runner.together(alone)

    async def _decide_together(self, calls: list[Call], bodies: list[bytes]) -> list[Decision] | None:
        """Return None if the server is older than the route."""
        unanswered = bodies
        try:
            path, cells = "/reflections/draft", [call["cell"] for call in calls]
            reply = await self.connection.ask(self.runner, path, self.time_limit, body=batch_body(bodies))
            decisions, unanswered = read_draft_decision(reply, cells), []
        except ServerError as error:
            if error.status == httpx.codes.NOT_FOUND:
                unanswered = []
                return None
            log.warning("Delivering without a decision: %s", error)
            return [Decision(NO_DECISION)] * len(calls)
        finally:  # On cancellation too.
            for body in unanswered:
                self.outbox.put(body)
        self._note_answer(reply, cells)
        return decisions

    async def _decide_alone(self, call: Call, body: bytes, seconds: float) -> Decision:
        answered = False
        try:
            reply = await self.connection.ask(self.runner, "/reflections", seconds, body=body)
            decision, answered = read_decision(reply), True
        except ServerError as error:
            log.warning("Delivering without a decision: %s", error)
            return Decision(NO_DECISION)
        finally:  # On cancellation too. If the call did arrive, the server takes the second as a duplicate.
            if not answered:
                self.outbox.put(body)
        self._note_answer(reply, [call["cell"]])
        return decision

    def _note_answer(self, reply: dict[str, Any], cells: list[str]) -> None:
        rejected = details(reply.get("rejected"))
        for place in range(len(cells)):
            self.outbox.count("rejected" if place < len(rejected) else "sent")
        for detail in rejected + details(reply.get("warnings")):
            log.warning("The server said of a call on %s: %s", " or ".join(cells), detail)

    async def grant(self, cell: Cell) -> Grant:
        path, running = f"/cells/{cell.name}/grant", {"model": cell.model, **cell.version}
        try:
            return read_grant(await self.connection.ask(self.runner, path, self.time_limit, query=running))
        except ServerError as error:
            log.warning("Taking the cell as not granted: %s", error)
            return Grant()

    def report(self, call: Call) -> None:
        if body := self._encoded(call):
            self.outbox.put(body)

    def close(self, seconds: float) -> None:
        self.outbox.close(seconds)
        self.connection.http.close()

    def _encoded(self, call: Call) -> bytes | None:
        try:
            return encode(call)
        except (TypeError, ValueError, RecursionError) as error:
            log.warning("A call on %s cannot be written as JSON: %s", call["cell"], error)
            self.outbox.count("rejected")
            return None


@atexit.register
def _send_what_is_left() -> None:
    for outbox in list(_outboxes):
        outbox.close(CLOSE_SECONDS)


def _start_afresh() -> None:
    """A forked worker must not share its parent's sockets, and has none of its threads."""
    for outbox in _outboxes:
        outbox.connection.open()
        outbox.reset()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)

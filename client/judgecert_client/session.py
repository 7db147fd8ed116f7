"""The requests that a producer makes while a response waits. None raises, and none outlasts the time limit."""

import atexit
import logging
import os
from weakref import WeakSet

from judgecert_client.connection import Connection, ServerError
from judgecert_client.contracts import Cell
from judgecert_client.judging import Call, encode
from judgecert_client.outbox import Outbox
from judgecert_client.replies import NO_DECISION, Decision, Grant, details, read_decision, read_grant
from judgecert_client.runners import Runner

log = logging.getLogger(__name__)

CLOSE_SECONDS = 5.0

_outboxes: WeakSet[Outbox] = WeakSet()


class Session:
    def __init__(self, connection: Connection, runner: Runner, time_limit: float, buffer_bytes: int) -> None:
        self.connection, self.runner, self.time_limit = connection, runner, time_limit
        self.outbox = Outbox(connection, buffer_bytes)
        _outboxes.add(self.outbox)

    async def decide(self, call: Call) -> Decision:
        if (body := self._encoded(call)) is None:
            return Decision(NO_DECISION)
        answered = False
        try:
            reply = await self.connection.ask(self.runner, "/reflections", self.time_limit, body=body)
            decision, answered = read_decision(reply), True
        except ServerError as error:
            log.warning("Delivering without a decision: %s", error)
            return Decision(NO_DECISION)
        finally:  # On cancellation too. If the call did arrive, the server takes the second as a duplicate.
            if not answered:
                self.outbox.put(body)
        self.outbox.count("sent")
        for detail in details(reply.get("warnings")):
            log.warning("The server said of a call on %s: %s", call["cell"], detail)
        return decision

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

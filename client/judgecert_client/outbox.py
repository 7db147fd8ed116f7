"""Calls waiting to be reported: held within a bound, sent in batches by a thread, and counted if lost."""

import logging
import threading
from collections import Counter, deque
from dataclasses import dataclass

from judgecert_client.connection import Connection, ServerError
from judgecert_client.replies import Receipt, read_receipt

log = logging.getLogger(__name__)

# Small enough for a proxy's usual limit, and not to hold the cell's lock while decisions wait.
BATCH_CALLS, BATCH_BYTES = 200, 512 * 2**10
SEND_SECONDS, PAUSE_SECONDS, LONGEST_PAUSE_SECONDS = 30.0, 1.0, 30.0
NEVER_ACCEPTABLE = (400, 413, 422)


@dataclass(frozen=True)
class Counts:
    """Each call is in exactly one of these."""

    sent: int = 0
    buffered: int = 0
    dropped: int = 0  # For want of room, or still unsent at the close.
    rejected: int = 0  # Refused by the server, or not expressible as JSON.


def take_batch(calls: deque[bytes]) -> list[bytes]:
    batch = [calls.popleft()]
    size = len(batch[0])
    while calls and len(batch) < BATCH_CALLS and (size := size + len(calls[0])) <= BATCH_BYTES:
        batch.append(calls.popleft())
    return batch


def batch_body(batch: list[bytes], key: str = "calls") -> bytes:
    return b'{"%b":[%b]}' % (key.encode(), b",".join(batch))


class Outbox:
    def __init__(self, connection: Connection, capacity: int) -> None:
        self.connection, self.capacity = connection, capacity
        self.reset()

    def reset(self) -> None:
        self._changed = threading.Condition()
        self._waiting: deque[bytes] = deque()
        self._counts: Counter[str] = Counter()
        self._bytes = 0  # With the batch in flight, which comes back if it fails.
        self._hurry = threading.Event()
        self._sender: threading.Thread | None = None
        self._closed = False

    @property
    def counts(self) -> Counts:
        with self._changed:
            return Counts(**self._counts)

    def count(self, outcome: str) -> None:
        with self._changed:
            self._counts[outcome] += 1

    def put(self, call: bytes) -> None:
        with self._changed:
            if self._closed or self._bytes + len(call) > self.capacity:
                self._counts["dropped"] += 1
                if self._counts["dropped"].bit_count() == 1:  # Ever more rarely, so as not to flood the log.
                    log.warning("The buffer is full or closed. Calls dropped so far: %d", self._counts["dropped"])
                return
            self._waiting.append(call)
            self._bytes += len(call)
            self._counts["buffered"] += 1
            if len(self._waiting) == BATCH_CALLS:
                self._hurry.set()
            self._start_sender()

    def flush(self, seconds: float) -> bool:
        with self._changed:
            if self._waiting:
                self._hurry.set()
            return self._changed.wait_for(lambda: not self._counts["buffered"], seconds)

    def close(self, seconds: float) -> None:
        if self._closed:
            return
        self.flush(seconds)
        with self._changed:
            if unsent := self._counts.pop("buffered", 0):
                log.warning("Closing with calls unsent, which are dropped: %d", unsent)
            self._counts["dropped"] += unsent
            self._closed = True
            self._waiting.clear()
            self._hurry.set()
            self._changed.notify_all()

    def _start_sender(self) -> None:
        if self._sender is None:
            sender = threading.Thread(target=self._send_until_empty, name="judgecert-outbox", daemon=True)
            try:
                sender.start()
                self._sender = sender
            except RuntimeError as error:
                log.warning("Calls stay buffered until a thread can be started: %s", error)

    def _send_until_empty(self) -> None:
        pause = PAUSE_SECONDS
        self._hurry.wait(pause)
        while batch := self._next_batch():
            try:
                self._settle(batch, self._post(batch))
                pause = PAUSE_SECONDS
            except ServerError as error:
                log.warning("Calls stay buffered: %s", error)
                with self._changed:
                    self._waiting.extendleft(reversed(batch))
                self._hurry.wait(pause)
                pause = min(2 * pause, LONGEST_PAUSE_SECONDS)

    def _next_batch(self) -> list[bytes]:
        with self._changed:
            self._hurry.clear()
            if self._waiting and not self._closed:
                return take_batch(self._waiting)
            self._sender = None
            return []

    def _post(self, batch: list[bytes]) -> Receipt:
        try:
            return read_receipt(self.connection.send("/calls", SEND_SECONDS, batch_body(batch)), len(batch))
        except ServerError as error:
            if error.status not in NEVER_ACCEPTABLE:
                raise
            return Receipt(rejected=(str(error),) * len(batch))  # Kept, it would hold up all behind it.

    def _settle(self, batch: list[bytes], receipt: Receipt) -> None:
        for detail in dict.fromkeys(receipt.rejected + receipt.warnings):
            log.warning("The server said of reported calls: %s", detail)
        rejected = len(receipt.rejected)
        with self._changed:
            if not self._closed:
                self._counts.update(buffered=-len(batch), sent=len(batch) - rejected, rejected=rejected)
                self._bytes -= sum(map(len, batch))
                self._changed.notify_all()

"""One pass over a list of responses: several at a time, slowing down for the vendor, and handing verdicts on."""

import time
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from judgecert_client.connection import ServerError
from judgecert_client.contracts import ContractError
from judgecert_client.judging import Judgement, Response
from judgecert_client.scoring.backoff import Backoff
from judgecert_client.scoring.faults import Kind, Outage, diagnose
from judgecert_client.scoring.journal import Entry, Journal
from judgecert_client.scoring.scorer import Scorer

DELIVER_EVERY, DELIVER_SECONDS = 100, 2.0
TRIES = 3  # In a row on one response. Then it goes to the back, in case the fault is its own.
OUTAGE_ERRORS = 20  # Errors that the judge returns are never tried again, and this many in a row are an outage.
GRACE_SECONDS = 10.0

Deliver = Callable[[list[Entry]], Awaitable[None]]


class Run:
    """Each response ends as an entry of the journal, and goes to `deliver`. With `exact`, only the contract's judge."""

    def __init__(
        self,
        scorer: Scorer,
        responses: Mapping[str, Response],
        journal: Journal,
        deliver: Deliver | None = None,
        *,
        exact: bool = False,
    ) -> None:
        self.scorer, self.responses, self.journal, self.deliver, self.exact = scorer, responses, journal, deliver, exact
        self.runner, self.progress = scorer.runner, scorer.progress
        self.waiting = deque(digest for digest in responses if digest not in journal.entries)
        self.unsent = [journal.entries[digest] for digest in responses if digest in journal.entries]
        self.running: dict[Any, tuple[str, int]] = {}  # Each future's digest, and the wave that it started in.
        self.errors: dict[str, Judgement] = {}  # Held back until a verdict shows that they were no outage.
        self.backoff, self.tries = Backoff(scorer.patience), Counter[str]()
        self.width = 1  # It grows with each verdict, so a wrong key or model costs one call.
        self.wave = 0  # Calls that were running together fail together, and count as one failure.
        self.resume_at, self.sent_at = 0.0, time.monotonic()

    async def finish(self) -> list[Entry]:
        """Score what the journal lacks, and return an entry for each response."""
        self.progress.begin(len(self.responses), len(self.unsent))
        try:
            while self.waiting or self.running:
                await self._step()
            self._release_errors()
            await self._send()
        except Outage:
            with suppress(ServerError, ContractError):  # The journal has them, and the outage is the news.
                await self._send()
            raise
        finally:
            await self._let_running_calls_end()
        return [self.journal.entries[digest] for digest in self.responses]

    async def _step(self) -> None:
        while self.waiting and len(self.running) < self.width and time.monotonic() >= self.resume_at:
            digest = self.waiting.popleft()
            future = await self.runner.start(self._score(digest), alone=self.scorer.concurrency == 1)
            self.running[future] = digest, self.wave
        pause = self.resume_at - time.monotonic()
        if self.running:
            await self.runner.wait_for_any(self.running, min(pause, DELIVER_SECONDS) if pause > 0 else DELIVER_SECONDS)
        elif pause > 0:
            await self.runner.sleep(min(pause, DELIVER_SECONDS))
        for future in [future for future in self.running if future.done()]:
            digest, wave = self.running.pop(future)
            try:
                judgement = future.result()
            except Exception as error:
                self._failed(digest, wave, error)
            else:
                self._answered(digest, judgement)
        if len(self.unsent) >= DELIVER_EVERY or time.monotonic() - self.sent_at >= DELIVER_SECONDS:
            await self._send()

    async def _score(self, digest: str) -> Judgement:
        """Journal a verdict the moment that it comes, whatever the run itself is waiting for."""
        judgement = await self.scorer.judgement_of(self.responses[digest])
        if not judgement.error:
            if self.exact:
                self.scorer.require_the_contracts(judgement)
            self.journal.add(digest, judgement)
        return judgement

    def _answered(self, digest: str, judgement: Judgement) -> None:
        if judgement.error:
            self.errors[digest] = judgement
            if len(self.errors) >= OUTAGE_ERRORS:
                raise Outage(f"The judge gave {len(self.errors)} errors in a row. The last was: {judgement.error}")
            return
        self._release_errors()
        self.unsent.append(self.journal.entries[digest])
        self.progress.advance(1)
        self.backoff.reset()
        self.width = min(self.width + 1, self.scorer.concurrency)

    def _release_errors(self) -> None:
        self.unsent += [self.journal.add(digest, judgement) for digest, judgement in self.errors.items()]
        self.progress.advance(len(self.errors))
        self.errors.clear()

    def _failed(self, digest: str, wave: int, error: Exception) -> None:
        if isinstance(error, ContractError):
            raise error
        fault = diagnose(error)
        if fault.kind is Kind.LASTING:
            raise Outage(f"The judge was refused. {fault.text}") from error
        self.tries[digest] += 1
        (self.waiting.appendleft if self.tries[digest] % TRIES else self.waiting.append)(digest)
        if wave != self.wave and not fault.retry_after:
            return
        pause = self.backoff.pause(fault.retry_after)
        if pause is None:
            raise Outage(f"The judge {self.backoff.why_not(fault.retry_after)}. {fault.text}") from error
        if fault.kind is Kind.UNKNOWN and self.backoff.failures > TRIES:
            raise Outage(f"The judge keeps failing, last on the response {digest[:12]}. {fault.text}") from error
        self.wave, self.width = self.wave + 1, 1
        self.resume_at = max(self.resume_at, time.monotonic() + pause)
        self.progress.note(f"Waiting for the judge. {fault.text}")

    async def _send(self) -> None:
        if self.unsent and self.deliver:
            await self.deliver(self.unsent)
        self.unsent, self.sent_at = [], time.monotonic()

    async def _let_running_calls_end(self) -> None:
        """Give calls that are already paid for a moment to reach the journal."""
        deadline = time.monotonic() + GRACE_SECONDS
        try:
            while (left := [one for one in self.running if not one.done()]) and time.monotonic() < deadline:
                self.progress.note(f"Stopping. Calls under way get {GRACE_SECONDS:g} s to end.")
                await self.runner.wait_for_any(left, deadline - time.monotonic())
        finally:
            for future in self.running:
                if not future.cancel() and future.done() and not future.cancelled():
                    future.exception()  # Or asyncio would log it.
            self.progress.end()

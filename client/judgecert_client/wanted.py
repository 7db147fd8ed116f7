"""Scoring what the server wants of a changed judge, whether the change is staged or applied."""

import time
from dataclasses import dataclass
from typing import Any, Literal

import httpx

from judgecert_client.connection import ServerError
from judgecert_client.contracts import Cell, ContractError
from judgecert_client.judging import Response, new_call
from judgecert_client.outbox import batch_body
from judgecert_client.replies import malformed
from judgecert_client.scoring.journal import Entry
from judgecert_client.scoring.run import Run
from judgecert_client.scoring.scorer import Scorer
from judgecert_client.scoring.server import Server

POLL_SECONDS = 0.5
FRESH_SECONDS = 30.0  # Under steady traffic a cell may never stop being stale.


@dataclass(frozen=True)
class Standing:
    """What a version of a cell is to the server."""

    role: Literal["applied", "staged", "neither"]
    status: dict[str, Any]  # The successor's if it is staged, and otherwise the cell's.
    staged: str | None = None  # The fingerprint of the cell's successor, unless this version is applied.

    def require(self, cell: Cell) -> None:
        if self.role == "neither":
            staged = f"the staged one is {self.staged[:12]}" if self.staged else "none is staged"
            reordered = cell.fingerprint in (self.staged, self.status["fingerprint"])
            order = " Only the order of its schema's properties differs." if reordered else ""
            raise ContractError(
                f"This contract's version of {cell.name} ({cell.fingerprint[:12]}) is neither staged nor applied: "
                f"the applied one is {self.status['fingerprint'][:12]}, and {staged}.{order} "
                "Stage it with `judgecert apply CONTRACT --stage`, or use the contract that is."
            )


@dataclass(frozen=True)
class Scored:
    staged: bool
    reported: int  # Verdicts that this run sent.
    unscored: int  # Those of them with a dimension that could not be read.
    errors: tuple[str, ...]  # One for each response that got no verdict, or whose call the server refused.
    wanted: int  # What the server still lists.
    next_step: str
    status: dict[str, Any]


async def standing_of(server: Server, cell: Cell) -> Standing:
    status = _status(await server.ask(f"/cells/{cell.name}"))
    if _is_of(status, cell):
        return Standing("applied", status)
    try:
        successor = _status(await server.ask(f"/cells/{cell.name}/successor"))
    except ServerError as error:
        if error.status != httpx.codes.NOT_FOUND:
            raise
        return Standing("neither", status)
    if _is_of(successor, cell):
        return Standing("staged", successor, cell.fingerprint)
    return Standing("neither", status, successor["fingerprint"])


def _is_of(status: dict[str, Any], cell: Cell) -> bool:
    return status["fingerprint"] == cell.fingerprint and cell.order_digest in (None, status.get("order_digest"))


def _status(reply: dict[str, Any]) -> dict[str, Any]:
    match reply:
        case {"fingerprint": str(), "next_step": str(), "stale": bool()}:
            return reply
    raise malformed("a cell's status")


class Wanted:
    """Rounds of asking and scoring, until a list that the server has brought up to date holds nothing new."""

    def __init__(self, scorer: Scorer) -> None:
        self.scorer, self.cell, self.server = scorer, scorer.cell, scorer.server
        self.listed: dict[str, Response] = {}
        self.entries: dict[str, Entry] = {}
        self.rejected: list[str] = []

    async def score(self) -> Scored:
        await self._look(fresh=False)
        await self.server.ask("/calls", body=batch_body([]), as_operator=False)  # May this token report at all?
        journal = self.scorer.journal("wanted")
        while True:
            while new := self._new():
                run = Run(self.scorer, new, journal, self._deliver, exact=True)
                self.entries |= {entry.digest: entry for entry in await run.finish()}
                await self._look(fresh=False)
            standing = await self._look(fresh=True)
            if not self._new():
                journal.discard()
                return self._result(standing)

    def _new(self) -> dict[str, Response]:
        """Leave out what this run has tried, and what is erased, which no call can name."""
        readable = {digest: one for digest, one in self.listed.items() if one.output is not None or one.url}
        return {digest: one for digest, one in readable.items() if digest not in self.entries}

    async def _look(self, *, fresh: bool) -> Standing:
        """Read the list from whichever route is this version's now, since it may be applied or replaced meanwhile."""
        deadline = time.monotonic() + FRESH_SECONDS
        while True:
            standing = await standing_of(self.server, self.cell)
            standing.require(self.cell)
            if not (fresh and standing.status["stale"] and time.monotonic() < deadline):
                break
            self.scorer.progress.note("Waiting for the server to count the scores, in case it wants more.")
            await self.scorer.runner.sleep(POLL_SECONDS)
        route = "successor/wanted" if standing.role == "staged" else "wanted"
        self.listed = await self.server.responses(f"/cells/{self.cell.name}/{route}")
        return standing

    async def _deliver(self, entries: list[Entry]) -> None:
        # Under new ids: an entry of an earlier run comes here only if no call of it has counted.
        calls = [new_call(self.cell, self.listed[one.digest], one.judgement, mode="replay") for one in entries]
        receipts = await self.server.report(calls)
        if mismatch := next((one.mismatch for one in receipts if one.mismatch), None):
            raise ContractError(f"The server does not take these scores for {self.cell.name}'s judge. {mismatch}")
        rejected = [detail for one in receipts for detail in one.rejected]
        if len(rejected) == len(calls) > 1:
            raise ServerError(f"The server refused every call of a batch. {rejected[0]}")
        self.rejected += rejected

    def _result(self, standing: Standing) -> Scored:
        judgements = [entry.judgement for entry in self.entries.values()]
        verdicts = [one for one in judgements if not one.error]
        return Scored(
            staged=standing.role == "staged",
            reported=max(len(verdicts) - len(self.rejected), 0),
            unscored=sum(bool(self.cell.unscored(one.scores)) for one in verdicts),
            errors=(*(one.error for one in judgements if one.error), *self.rejected),
            wanted=len(self.listed),
            next_step=standing.status["next_step"],
            status=standing.status,
        )

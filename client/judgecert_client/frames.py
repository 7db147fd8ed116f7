"""Scoring a cell's last frame again, to carry its labels over to a new model. Unlike the loop, this raises."""

import hashlib
from collections import Counter, deque
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import httpx

from judgecert_client.connection import ServerError
from judgecert_client.contracts import Cell, ContractError
from judgecert_client.judging import AnyJudge, Judgement, Response, Ungrounded, encode, failed, new_call, run_judge
from judgecert_client.outbox import batch_body, take_batch
from judgecert_client.replies import malformed, read_receipt
from judgecert_client.session import Session

SECONDS = 60.0
PAUSES = (1.0, 5.0)
REPORT_EVERY = 100


@dataclass(frozen=True)
class Replay:
    reported: int
    unscored: int  # Reported with at least one dimension unscored.
    rejected: tuple[str, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Preview:
    would_pass: bool
    outcome: str
    dimensions: dict[str, Any]
    differences: list[dict[str, Any]]
    reply: dict[str, Any]  # All that the server said.

    @property
    def inheritable(self) -> bool:
        """Whether the frame's labels could carry over to the judge that was tried."""
        return self.reply.get("inheritable") is True


class Rescoring:
    def __init__(self, session: Session, cell: Cell, judge: AnyJudge, operator_token: str | None) -> None:
        self.connection, self.runner = session.connection, session.runner
        self.cell, self.judge, self.operator_token = cell, judge, operator_token

    async def replay(self) -> Replay:
        await self._require_applied()
        responses = list((await self._frame()).values())
        unscored, rejected, warnings = 0, list[str](), list[str]()
        for start in range(0, len(responses), REPORT_EVERY):
            calls: deque[bytes] = deque()
            for response in responses[start : start + REPORT_EVERY]:
                judgement = await self._score(response)
                unscored += bool(self.cell.unscored(judgement.usable_scores))
                calls.append(encode(new_call(self.cell, response, judgement, mode="replay")))
            while calls:
                batch = take_batch(calls)
                receipt = read_receipt(await self._ask("/calls", body=batch_body(batch)), len(batch))
                rejected += receipt.rejected
                warnings += receipt.warnings
        return Replay(len(responses) - len(rejected), unscored, tuple(rejected), tuple(dict.fromkeys(warnings)))

    async def preview(self) -> Preview:
        judged = {digest: await self._score(response) for digest, response in (await self._frame()).items()}
        served = Counter(judgement.model for judgement in judged.values() if not judgement.error)
        if len(served) > 1:
            raise ValueError(f"A preview is of one model, but these answered: {dict(served)}.")
        scores = [{"digest": digest, "scores": judgement.usable_scores} for digest, judgement in judged.items()]
        ran = {"model": next(iter(served), self.cell.model), "setup_digest": self.cell.setup_digest}
        if own := {one.prompt for one in judged.values() if one.prompt is not None} - {self.cell.prompt}:
            ran["prompt_sha256"] = hashlib.sha256(min(own).encode()).hexdigest()
        body = encode(ran | {"scores": scores})
        reply = await self._ask(f"/cells/{self.cell.name}/preview", body=body, token=self.operator_token)
        match reply:
            case {"would_pass": bool(passes), "outcome": outcome, "dimensions": dimensions, "differences": differences}:
                return Preview(passes, outcome, dimensions, differences, reply)
        raise malformed("a preview")

    async def _require_applied(self) -> None:
        """Before the judge is paid for a whole frame of calls that would not count."""
        grant = await self._ask(f"/cells/{self.cell.name}/grant", query=self.cell.version)
        if grant.get("fingerprint") != self.cell.fingerprint or grant.get("reason") == "identity_mismatch":
            raise ContractError(f"The server has another version of {self.cell.name}. Apply this contract first.")

    async def _frame(self) -> dict[str, Response]:
        frame: dict[str, Response] = {}
        cursor: str | None = ""
        while cursor is not None:
            query = {"cursor": cursor} if cursor else None
            page = await self._ask(f"/cells/{self.cell.name}/frame", query=query, token=self.operator_token)
            rows, cursor = _read_page(page)
            if cursor is not None and rows.keys() <= frame.keys():
                raise malformed("the frame's next page")
            frame |= rows
        if not frame:
            raise ServerError(f"{self.cell.name} has no frame: its soak was never approved.", code="no_frame")
        return frame

    async def _score(self, response: Response) -> Judgement:
        """An outage is waited out or raised. Recorded as unscored, it would count against the new model."""
        pauses = list(PAUSES)
        while True:
            try:
                return await run_judge(self.runner, self.judge, self.cell, response)
            except Ungrounded as error:
                return failed(self.cell, error)
            except Exception:
                if not pauses:
                    raise
            await self.runner.sleep(pauses.pop(0))

    async def _ask(self, path: str, **request: Any) -> dict[str, Any]:
        return await self.connection.ask(self.runner, path, SECONDS, **request)


def _read_page(page: Mapping[str, Any]) -> tuple[dict[str, Response], str | None]:
    """Only the cursor is taken from `next`: behind a proxy its host may be wrong, and the token must not go there."""
    parts = [part.name for part in fields(Response)]
    try:
        rows = {row["digest"]: Response(**{part: row.get(part) for part in parts}) for row in page["results"]}
        return rows, httpx.URL(page["next"]).params["cursor"] if page["next"] else None
    except (KeyError, TypeError, httpx.InvalidURL):
        raise malformed("a page of the frame") from None

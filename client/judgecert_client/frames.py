"""Scoring a cell's last frame again, to carry its labels over to a new model. Unlike the loop, this raises."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from typing import Any

from judgecert_client.connection import ServerError
from judgecert_client.contracts import ContractError
from judgecert_client.judging import Response, encode, new_call
from judgecert_client.replies import Receipt, malformed
from judgecert_client.scoring.faults import Outage
from judgecert_client.scoring.journal import Entry
from judgecert_client.scoring.run import Run
from judgecert_client.scoring.scorer import Scorer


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


async def replay(scorer: Scorer) -> Replay:
    cell, server = scorer.cell, scorer.server
    # Before the judge is paid for a whole frame of calls that would not count.
    grant = await server.ask(f"/cells/{cell.name}/grant", query=cell.version, as_operator=False)
    if grant.get("fingerprint") != cell.fingerprint or grant.get("reason") == "identity_mismatch":
        raise ContractError(f"The server has another version of {cell.name}. Apply this contract first.")
    frame, journal, receipts = await _frame(scorer), scorer.journal("replay"), list[Receipt]()

    async def deliver(entries: list[Entry]) -> None:
        # Under the journal's ids, so that what an interrupted run had sent is a duplicate.
        calls = (new_call(cell, frame[e.digest], e.judgement, mode="replay", id=e.id, at=e.at) for e in entries)
        receipts.extend(await server.report(calls))

    entries = await _finish(Run(scorer, frame, journal, deliver))
    journal.discard()
    unscored = sum(bool(cell.unscored(entry.judgement.usable_scores)) for entry in entries)
    rejected = tuple(detail for receipt in receipts for detail in receipt.rejected)
    warnings = dict.fromkeys(detail for receipt in receipts for detail in receipt.warnings)
    return Replay(len(entries) - len(rejected), unscored, rejected, tuple(warnings))


async def preview(scorer: Scorer) -> Preview:
    cell, frame, journal = scorer.cell, await _frame(scorer), scorer.journal("preview")
    judged = {entry.digest: entry.judgement for entry in await _finish(Run(scorer, frame, journal))}
    served = Counter(judgement.model for judgement in judged.values() if judgement.usable_scores)
    if len(served) > 1:
        journal.discard()
        raise ValueError(f"A preview is of one model, but these answered: {dict(served)}.")
    scores = [{"digest": digest, "scores": judgement.usable_scores} for digest, judgement in judged.items()]
    ran = {"model": next(iter(served), cell.model), "setup_digest": cell.setup_digest}
    if own := {one.prompt for one in judged.values() if one.prompt is not None} - {cell.prompt}:
        ran["prompt_sha256"] = hashlib.sha256(min(own).encode()).hexdigest()
    # Once, because each preview counts as a try on the certificate.
    reply = await scorer.server.ask(f"/cells/{cell.name}/preview", body=encode(ran | {"scores": scores}), once=True)
    journal.discard()
    match reply:
        case {"would_pass": bool(passes), "outcome": outcome, "dimensions": dimensions, "differences": differences}:
            return Preview(passes, outcome, dimensions, differences, reply)
    raise malformed("a preview")


async def _frame(scorer: Scorer) -> dict[str, Response]:
    if frame := await scorer.server.responses(f"/cells/{scorer.cell.name}/frame"):
        return frame
    raise ServerError(f"{scorer.cell.name} has no frame: its soak was never approved.", code="no_frame")


async def _finish(run: Run) -> list[Entry]:
    """Finish a run. Callers of `preview` and `replay` catch their judge's own error, so an outage is raised as that."""
    try:
        return await run.finish()
    except Outage as outage:
        if (error := outage.__cause__) is None:
            raise
        error.add_note(str(outage))
    raise error

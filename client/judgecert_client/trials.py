"""Trying an edited contract on the responses that people have labelled. It is practice, and reports no call."""

from dataclasses import dataclass
from typing import Any

from judgecert_client.contracts import ContractError
from judgecert_client.judging import encode
from judgecert_client.replies import malformed
from judgecert_client.scoring.journal import Entry
from judgecert_client.scoring.run import Run
from judgecert_client.scoring.scorer import Scorer


@dataclass(frozen=True)
class Trial:
    id: int
    url: str  # Of its page.
    fixed: int
    broken: int
    errors: tuple[str, ...]  # One for each response that got no verdict, and is left for the next run.
    reply: dict[str, Any]  # The server's whole report.


async def try_edit(scorer: Scorer, *, again: bool) -> Trial:
    cell, server = scorer.cell, scorer.server
    if cell.written is None:
        raise ContractError("A trial needs a cell from `load_cell`.")
    edit = {**cell.written, "ran_with": scorer.judge_name, "again": again}
    opened = await server.ask(f"/cells/{cell.name}/trials", body=encode(edit), once=again)
    if opened.get("fingerprint") != cell.fingerprint:
        raise ContractError(f"The server reads this contract as another version of {cell.name} than the client does.")
    path = f"/cells/{cell.name}/trials/{opened.get('id')}"

    async def deliver(entries: list[Entry]) -> None:
        verdicts = ((entry.digest, entry.judgement) for entry in entries if not entry.judgement.error)
        rows = ({"digest": digest, "scores": one.scores, "critique": one.critique} for digest, one in verdicts)
        await server.send_rows(f"{path}/scores", "scores", rows)

    journal = scorer.journal(path, opened.get("created_at"))
    entries = await Run(scorer, await server.responses(f"{path}/wanted"), journal, deliver, exact=True).finish()
    journal.discard()
    errors = tuple(entry.judgement.error for entry in entries if entry.judgement.error)
    match reply := await server.ask(path):
        case {"id": int(number), "fixed": int(fixed), "broken": int(broken)}:
            return Trial(number, server.connection.url + path, fixed, broken, errors, reply)
    raise malformed("a trial's report")

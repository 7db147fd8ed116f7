"""The cells that judge one request's drafts, each with its judge."""

import time
import uuid
from collections.abc import Iterable
from typing import Any

from judgecert_client.contracts import Cell
from judgecert_client.judging import AnyJudge, Call, Judgement, Response, Usage, failed, new_call, run_judge
from judgecert_client.replies import NO_DECISION, Decision
from judgecert_client.results import Attempt, Draft, Request, Verdict
from judgecert_client.session import Session
from judgecert_client.usage import timed, trace_id


class Panel:
    def __init__(self, session: Session, judges: Iterable[tuple[Cell, AnyJudge]]) -> None:
        self.session, self.judges = session, list(judges)
        self.cells = [cell for cell, _ in self.judges]
        names = [cell.name for cell in self.cells]
        if len(set(names)) < len(names) or len({name.rpartition("/")[2] for name in names}) != 1:
            raise ValueError(f"Give one or more different cells of one surface, each with its judge, not {names}.")

    async def judge(
        self, request: Request, draft: Draft, before: Attempt | None, produced: Usage, **fields: Any
    ) -> Attempt:
        """Run every judge on the draft at once, and have the server decide their calls.

        `before` is the last draft that was judged. `produced`, what the producer spent, and `fields` go on every call.
        """
        response, call_id = draft.answering(request), uuid.uuid4().hex
        fields |= {
            "id": call_id,
            "retry_of": before.call_id if before else None,
            "absence": draft.absence,
            "producer": request.producer,
            "group": request.group,
            "tags": request.tags,
            "trace_id": trace_id(request.trace_id),
        }
        runs = [self._run(cell, judge, response, produced, fields) for cell, judge in self.judges]
        judgements, calls = zip(*await self.session.runner.together(runs), strict=True)
        decisions = await self.session.decide(list(calls))
        verdicts = {
            cell.name: Verdict(cell, judgement, decision, _is_granted(cell, judgement, decision, before))
            for cell, judgement, decision in zip(self.cells, judgements, decisions, strict=True)
        }
        flagged = dict.fromkeys(name for verdict in verdicts.values() for name in verdict.flagged)
        unscored = dict.fromkeys(name for verdict in verdicts.values() for name in verdict.unscored)
        return Attempt(draft, {}, judgements[0], tuple(flagged), tuple(unscored), call_id, verdicts)

    async def _run(
        self, cell: Cell, judge: AnyJudge, response: Response, produced: Usage, fields: dict[str, Any]
    ) -> tuple[Judgement, Call]:
        started = time.perf_counter()
        try:
            judgement = await run_judge(self.session.runner, judge, cell, response)
        except Exception as error:
            judgement = failed(cell, error)
        usage = {"producer": produced, "judge": timed(judgement.usage, started)}
        return judgement, new_call(cell, response, judgement, usage=usage, **fields)


def _is_granted(cell: Cell, judgement: Judgement, decision: Decision, before: Attempt | None) -> bool:
    """Say whether a judgement's scores may steer the loop.

    No decision means no further retry. The one already made is weighed by the judges under whose grants it was made.
    """
    if decision.reason != NO_DECISION:
        return decision.granted
    same_judge = judgement.model == cell.model and judgement.prompt in (None, cell.prompt)
    return before is not None and before.verdicts[cell.name].granted and same_judge

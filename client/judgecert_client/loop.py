"""The reflection loop: produce, check, judge, ask, and go round again only with leave."""

import logging
from collections.abc import Callable, Mapping
from typing import Any, TypedDict

from judgecert_client.contracts import Cell
from judgecert_client.judging import AnyJudge, Response, failed, new_call, run_judge
from judgecert_client.results import Attempt, Draft, Feedback, Request, Result, best_of
from judgecert_client.session import Session

log = logging.getLogger(__name__)

CHECK_RETRIES = 2

Produce = Callable[[Request, Feedback | None], Any]
Check = Callable[[Response], bool | str]


class Options(TypedDict, total=False):
    checks: Mapping[str, Check]
    max_check_retries: int
    when: Callable[[Request], bool]
    on_unresolved: Callable[[Result], Any]


class Loop:
    """One request's run. Each step gives the feedback for another draft, or the reason to stop."""

    def __init__(
        self,
        session: Session,
        cell: Cell,
        request: Request,
        produce: Produce,
        judge: AnyJudge,
        *,
        checks: Mapping[str, Check] | None = None,
        max_check_retries: int = CHECK_RETRIES,
        when: Callable[[Request], bool] | None = None,
        on_unresolved: Callable[[Result], Any] | None = None,
    ) -> None:
        self.session, self.cell, self.request, self.produce, self.judge = session, cell, request, produce, judge
        self.checks, self.max_check_retries, self.on_unresolved = checks or {}, max_check_retries, on_unresolved
        # Settled before any draft exists, so that what is reported cannot depend on how a draft looks.
        self.judging = when is None or when(request)
        self.history: list[Attempt] = []

    async def run(self) -> Result:
        step = await self._weigh(await self._draft(None))
        while isinstance(step, Feedback):
            try:
                draft = await self._draft(step)
            except Exception:
                log.exception("The producer failed on a retry, so an earlier draft is delivered.")
                step = "producer_failed"
            else:
                step = await self._weigh(draft)
        result = Result(best_of(self.history), tuple(self.history), step)
        if result.unresolved and self.on_unresolved:
            await self.session.runner.call(self.on_unresolved, result)
        return result

    async def _draft(self, feedback: Feedback | None) -> Draft:
        made = await self.session.runner.call(self.produce, self.request, feedback)
        return made if isinstance(made, Draft) else Draft(made)

    async def _weigh(self, draft: Draft) -> Feedback | str:
        if self.history and self.history[-1].draft.absence and not draft.absence:
            self.history.append(Attempt(draft))  # It can never be chosen, so it is not worth a judge's call.
            return "honest_absence"
        response = draft.answering(self.request)
        faults = {name: fault for name, check in self.checks.items() if (fault := _fault(name, check, response))}
        if faults:
            self.history.append(Attempt(draft, faults))
            spent = sum(bool(attempt.failed_checks) for attempt in self.history) > self.max_check_retries
            return "checks_exhausted" if spent else self._send_back("\n".join(faults.values()))
        if not self.judging:
            self.history.append(Attempt(draft))
            return "skipped"
        return await self._judge(draft, response)

    async def _judge(self, draft: Draft, response: Response) -> Feedback | str:
        cell, request = self.cell, self.request
        try:
            judgement = await run_judge(self.session.runner, self.judge, cell, response)
        except Exception as error:
            judgement = failed(cell, error)
        earlier = [attempt.call_id for attempt in self.history if attempt.call_id]
        call = new_call(
            cell,
            response,
            judgement,
            producer=request.producer,
            group=request.group,
            tags=request.tags,
            checks=dict.fromkeys(self.checks, True) or None,
            absence=draft.absence,
            retry_of=earlier[-1] if earlier else None,
        )
        flagged, unscored = cell.flagged(judgement.usable_scores), cell.unscored(judgement.usable_scores)
        self.history.append(Attempt(draft, {}, judgement, flagged, unscored, call["id"]))

        decision = await self.session.decide(call)
        if decision.critique is None:
            return "unscored" if decision.reason == "passed" and unscored else decision.reason
        # The server keeps these limits too. They are here for the day that it is wrong.
        if not flagged:
            return "unscored" if unscored else "passed"
        return "retries_exhausted" if len(earlier) >= cell.max_retries else self._send_back(decision.critique)

    def _send_back(self, critique: str) -> Feedback | str:
        *before, last = self.history
        if before and (before[-1].failed_checks.keys(), before[-1].flagged) == (
            last.failed_checks.keys(),
            last.flagged,
        ):
            return "repeated"
        return Feedback(last.draft, last.failures, critique)


def _fault(name: str, check: Check, response: Response) -> str | None:
    try:
        verdict = check(response)
    except Exception as error:  # Such as a parser's, whose message is the best feedback there is.
        return f"The check {name!r} failed: {error}"
    if isinstance(verdict, str):
        return verdict or f"The check {name!r} failed."
    return None if verdict else f"The check {name!r} failed."

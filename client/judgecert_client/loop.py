"""The reflection loop: produce, check, judge, ask, and go round again only with leave."""

import logging
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypedDict

from judgecert_client.contracts import Cell
from judgecert_client.drafting import Check, Produce, failed_checks, write_draft
from judgecert_client.judging import AnyJudge, Usage
from judgecert_client.lessons.teaching import Lessons, Teacher
from judgecert_client.panel import Panel
from judgecert_client.policy.choosing import JudgingPolicy
from judgecert_client.results import Attempt, Draft, Feedback, Request, Result
from judgecert_client.session import Session
from judgecert_client.steering import best_of, is_repeat, sent_back_by, why_stop
from judgecert_client.usage import timed, total

log = logging.getLogger(__name__)

CHECK_RETRIES = 2


class Options(TypedDict, total=False):
    checks: Mapping[str, Check]
    max_check_retries: int
    when: Callable[[Request], bool]
    on_unresolved: Callable[[Result], Any]
    lessons: Lessons | None
    policy: JudgingPolicy | None


class Loop:
    """One request's run. Each step gives the feedback for another draft, or the reason to stop."""

    def __init__(
        self,
        session: Session,
        judges: Iterable[tuple[Cell, AnyJudge]],
        request: Request,
        produce: Produce,
        *,
        checks: Mapping[str, Check] | None = None,
        max_check_retries: int = CHECK_RETRIES,
        when: Callable[[Request], bool] | None = None,
        on_unresolved: Callable[[Result], Any] | None = None,
        lessons: Lessons | None = None,
        policy: JudgingPolicy | None = None,
    ) -> None:
        self.runner, self.panel, self.request, self.produce = session.runner, Panel(session, judges), request, produce
        self.checks, self.max_check_retries, self.on_unresolved = checks or {}, max_check_retries, on_unresolved
        # Settled before any draft exists, so that what is reported cannot depend on how a draft looks.
        self.judging = when is None or when(request)
        self.policy = None if policy is None or policy.draws() else policy  # The random share is judged without it.
        self.teacher = lessons and Teacher(lessons, session, request, self.panel.cells, self.checks)
        self.history: list[Attempt] = []
        self.unreported: list[Usage] = []  # A draft that fails a check is counted with the next that is judged.

    async def run(self) -> Result:
        if self.teacher:
            await self.teacher.recall(judging=self.judging)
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
        if self.teacher:
            await self.teacher.learn(result)
        if result.unresolved and self.on_unresolved:
            await self.runner.call(self.on_unresolved, result)
        return result

    async def _draft(self, feedback: Feedback | None) -> Draft:
        request = self.teacher.briefed(self.history) if self.teacher else self.request
        started = time.perf_counter()
        draft = await write_draft(self.runner, self.produce, request, feedback)
        self.unreported.append(timed(draft.usage, started))
        return draft

    async def _weigh(self, draft: Draft) -> Feedback | str:
        if self.history and self.history[-1].draft.absence and not draft.absence:
            self.history.append(Attempt(draft))  # It can never be chosen, so it is not worth a judge's call.
            return "honest_absence"
        if faults := failed_checks(self.checks, draft.answering(self.request)):
            self.history.append(Attempt(draft, faults))
            spent = sum(bool(attempt.failed_checks) for attempt in self.history) > self.max_check_retries
            return "checks_exhausted" if spent else self._send_back(faults, "\n".join(faults.values()))
        # A retry against a critique is always judged, or nothing could monitor it.
        policy = None if any(attempt.verdicts for attempt in self.history) else self.policy
        if not self.judging or (policy and not policy.picks(self.request, draft, self.history)):
            self.history.append(Attempt(draft))
            return "skipped"
        return await self._judge(draft, picked=policy is not None)

    async def _judge(self, draft: Draft, *, picked: bool) -> Feedback | str:
        judged = [attempt for attempt in self.history if attempt.verdicts]
        produced, self.unreported = total(self.unreported), []
        before, checks = judged[-1] if judged else None, dict.fromkeys(self.checks, True) or None
        attempt = await self.panel.judge(self.request, draft, before, produced, checks=checks, picked=picked or None)
        self.history.append(replace(attempt, picked=picked))
        if (reason := why_stop(attempt, retries=len(judged))) is not None:
            return reason
        verdicts = sent_back_by(attempt)
        failures = dict.fromkeys(name for verdict in verdicts for name in verdict.flagged)
        return self._send_back(failures, "\n\n".join(verdict.decision.critique or "" for verdict in verdicts))

    def _send_back(self, failures: Iterable[str], critique: str) -> Feedback | str:
        *before, last = self.history
        return "repeated" if before and is_repeat(last, before[-1]) else Feedback(last.draft, tuple(failures), critique)

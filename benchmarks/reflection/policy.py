"""Whether a judging policy pays, by how much its signals know. docs/measurements.md gives the method."""

import math
import random
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from statistics import NormalDist, fmean
from typing import NamedTuple

from benchmarks.reflection.cells import desk_cell
from benchmarks.reflection.strategies import INVENTS, MISSING, PRESSED, is_valid, judged_by, keeps_to_its_own_numbers
from judgecert.demo import critics, desk
from judgecert_client import Attempt, Draft, FakeServer, Feedback, JudgingPolicy, Request, Result
from judgecert_client.policy.report import Report
from judgecert_client.policy.runs import Run, run_of

CELL = desk_cell("policy", ["supported"], requires_confirmation=True)
MOST_LOST, MOST_CALLS = 0.01, 0.7


class Desk(NamedTuple):
    slips: float  # The share of decisions that are wrong. After a critique it is half of that.
    checks: bool = False


# With the areas under the curve to try: how often a valid draft's confidence is above an invalid one's.
CASES = {
    Desk(0.05): (0.5, 0.65, 0.8, 0.9),
    Desk(0.3): (0.5, 0.8, 0.9, 0.97),
    Desk(0.3, checks=True): (0.5,),
}
LIVE = Desk(0.05), 0.8


class Job:
    """One ticket and its drafts, which are the same whatever their confidence knows and whichever are judged."""

    def __init__(self, number: int, seed: int, case: Desk, area: float) -> None:
        self.rng, self.case, self.area = random.Random(f"{seed}/{number}"), case, area
        self.ticket = desk.new_ticket(number, self.rng, missing=MISSING)
        self.noise, self.truth = self.rng.gauss(), dict[str, bool]()
        tags = {"channel": self.ticket.channel}
        self.request = Request(self.ticket.request, grounding=self.ticket.grounding, group=str(number), tags=tags)

    def write(self, request: Request, feedback: Feedback | None) -> Draft:
        slips, invents = (self.case.slips / 2, PRESSED) if feedback else (self.case.slips, INVENTS)
        reply = desk.write_reply(self.ticket, self.rng, slips=slips, invents=invents)
        self.truth[reply.text] = is_valid(reply)
        return Draft(reply.text, absence=reply.absent, confidence=self.confidence(is_valid(reply), self.area))

    def confidence(self, valid: bool, area: float) -> float:
        """Give normal noise, moved up for a valid draft by as much as makes that area, as a share."""
        return NormalDist().cdf(self.noise + valid * math.sqrt(2) * NormalDist().inv_cdf(area))

    def is_valid(self, attempt: Attempt) -> bool:
        return self.truth[attempt.draft.output]


def reflect(
    numbers: range, seed: int, case: Desk, area: float = 0.5, policy: JudgingPolicy | None = None
) -> Iterator[tuple[Job, Result]]:
    judge = partial(judged_by, critics.policy_critic)
    checks = {"consistent": keeps_to_its_own_numbers} if case.checks else {}
    with FakeServer(CELL).client() as client:
        for number in numbers:
            job = Job(number, seed, case, area)
            yield job, client.reflect(CELL, job.request, job.write, judge, checks=checks, policy=policy)


def fit_all(jobs: int, seed: int) -> dict[tuple[Desk, float], JudgingPolicy]:
    """Log each desk once, judging everything, and fit a policy for each kind of confidence."""

    def knowing(area: float, job: Job, run: Run) -> Run:
        return replace(run, signals=run.signals | {"confidence": job.confidence(run.valid_unjudged, area)})

    policies = {}
    for case, areas in CASES.items():
        results = reflect(range(2 * jobs), seed, case)
        logged = [(job, run) for job, result in results if (run := run_of(job.request, result, job.is_valid))]
        for area in areas:
            policies[case, area] = JudgingPolicy.fit([knowing(area, *one) for one in logged], seed=seed)
    return policies


def meets_the_target(report: Report) -> bool:
    lost = report.always.valid - report.policy.valid
    return lost <= MOST_LOST and report.policy.judge_calls <= MOST_CALLS * report.always.judge_calls


def in_the_loop(policy: JudgingPolicy | None, jobs: int, seed: int) -> tuple[float, float]:
    """Give the valid share and the judge calls a job, on tickets that were never logged."""
    policy = policy and replace(policy, rng=random.Random(seed))
    done = list(reflect(range(2 * jobs, 3 * jobs), seed, *LIVE, policy))
    calls = fmean(sum(len(attempt.verdicts) for attempt in result.history) for _, result in done)
    return fmean(job.is_valid(result.best) for job, result in done), calls


def table(jobs: int, seed: int) -> str:
    lines = [
        "| Wrong decisions | Confidence knows | Valid: never | Always | Policy | Points lost | Invalid, unmarked "
        "| Judge calls, of always's | Target |",
        "|---|---|---|---|---|---|---|---|---|",
    ]
    policies = fit_all(jobs, seed)
    for (case, area), policy in policies.items():
        report = policy.report
        assert report
        always, fitted = report.always, report.policy
        cells = [
            f"{case.slips:.0%}{', with the code check' * case.checks}",
            f"{area:.2f}",
            *(f"{one.valid:.1%}" for one in (report.never, always, fitted)),
            f"{100 * (always.valid - fitted.valid):.1f} ± {100 * report.margin:.1f}",
            f"{fitted.unmarked:.1%}",
            f"{fitted.judge_calls / always.judge_calls:.0%}",
            "met" if meets_the_target(report) else "missed",
        ]
        lines.append(f"| {' | '.join(cells)} |")
    (valid, calls), (its_valid, its_calls) = (in_the_loop(one, jobs, seed) for one in (None, policies[LIVE]))
    return "\n".join(lines) + (
        f"\n\nIn the loop, on {jobs:,} new tickets at {LIVE[0].slips:.0%} and {LIVE[1]:.2f}: {its_valid:.1%} valid "
        f"against always's {valid:.1%}, at {its_calls / calls:.0%} of its judge calls."
    )

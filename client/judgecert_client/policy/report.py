"""What a policy would have done on runs that it was not fitted on, beside always and never judging."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from judgecert_client.policy.runs import Run


@dataclass(frozen=True)
class Outcome:
    """Shares of the runs, and means over them."""

    valid: float
    unmarked: float  # Invalid, and delivered with nothing to say so.
    judge_calls: float
    cost: float | None  # Of judging and the retries that it led to. None unless every run states it.


@dataclass(frozen=True)
class Report:
    fitted_on: int
    held_out: int
    always: Outcome
    policy: Outcome
    never: Outcome
    margin: float  # Of the gap in `valid` between the policy and always, at 95%.

    def __str__(self) -> str:
        lines = [
            f"Fitted on {self.fitted_on:,} runs, and tried on {self.held_out:,} others.",
            f"{'':8}{'valid':>8}{'invalid, unmarked':>20}{'judge calls':>14}{'cost':>12}",
        ]
        for name, one in {"always": self.always, "policy": self.policy, "never": self.never}.items():
            cost = "unknown" if one.cost is None else f"{one.cost:.3g}"
            lines.append(f"{name:8}{one.valid:>8.1%}{one.unmarked:>20.1%}{one.judge_calls:>14.2f}{cost:>12}")
        gap, calls = 100 * (self.policy.valid - self.always.valid), self.policy.judge_calls / self.always.judge_calls
        lines.append(f"Against always: {gap:+.1f} ± {100 * self.margin:.1f} points valid, at {calls:.0%} of the calls.")
        return "\n".join(lines)


def report_on(runs: Sequence[Run], chances: Sequence[float], *, fitted_on: int) -> Report:
    """`chances` are those of each run's being judged under the policy."""
    gaps = [(1 - chance) * (run.valid - run.valid_unjudged) for run, chance in zip(runs, chances, strict=True)]
    mean, by_group = fmean(gaps), dict.fromkeys((run.group for run in runs), 0.0)
    for run, gap in zip(runs, gaps, strict=True):
        by_group[run.group] += gap - mean
    always, policy, never = (_outcome(runs, one) for one in ([1.0] * len(runs), chances, [0.0] * len(runs)))
    return Report(fitted_on, len(runs), always, policy, never, 1.96 * math.hypot(*by_group.values()) / len(runs))


def _outcome(runs: Sequence[Run], chances: Sequence[float]) -> Outcome:
    judged = list(zip(runs, chances, strict=True))
    priced = all(run.cost is not None for run in runs)
    return Outcome(
        valid=fmean(chance * run.valid + (1 - chance) * run.valid_unjudged for run, chance in judged),
        unmarked=fmean(chance * run.unmarked + (1 - chance) * (not run.valid_unjudged) for run, chance in judged),
        judge_calls=fmean(chance * run.judge_calls for run, chance in judged),
        cost=fmean(chance * (run.cost or 0) for run, chance in judged) if priced else None,
    )

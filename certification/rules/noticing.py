"""How long monitoring would take to revoke a judge that has got worse, by seeded simulation."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from certification.rules.pace import Error, Monitoring
from certification.stats.detection import detector
from judges.contracts.schema import Policy

RUNS, MOST_CHECKS, MOST_DAYS = 101, 300, 3650


class Delay(NamedTuple):
    """Medians, from a quiet start. None stands for longer than is simulated."""

    checks: int | None
    days: int | None


def delay(rules: Monitoring, policy: Policy, error: Error, *, rate: float, share: float) -> Delay:
    """Estimate the time to revoke once this error runs at `rate`, if `share` of the draws feed its detector."""
    paces = (rules.pace(policy), rules.pace(policy, raised=[error]))
    quiet, quick = (pace.retries if error == Error.GAMING else pace.drafts for pace in paces)
    return _delay(rules, error, error.bar(policy), rate, share, quiet, quick)


@lru_cache(maxsize=256)
def _delay(rules: Monitoring, error: Error, bar: float, rate: float, share: float, quiet: int, quick: int) -> Delay:
    rng, runs = np.random.default_rng(0), np.arange(RUNS)
    readings = np.pad(detector(rng.random((RUNS, MOST_CHECKS)) < rate, bar), ((0, 0), (1, 0)))  # By checks seen.
    reached = readings >= rules.revokes_at[error]
    needed = np.where(reached.any(axis=1), reached.argmax(axis=1), np.inf)
    if np.isinf(checks := np.median(needed)):
        return Delay(None, None)
    seen = np.zeros(RUNS, dtype=int)
    for day in range(1, MOST_DAYS + 1 if share else 0):
        raised = readings[runs, seen] >= rules.raised_from.get(error, np.inf)
        seen = np.minimum(seen + rng.binomial(np.where(raised, quick, quiet), share), MOST_CHECKS)
        if (seen >= needed).mean() > 0.5:
            return Delay(int(checks), day)
    return Delay(int(checks), None)

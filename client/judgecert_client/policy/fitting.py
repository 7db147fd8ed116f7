"""Splitting the runs, and choosing the score below which a draft is not worth judging."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from judgecert_client.policy.runs import Run
from judgecert_client.policy.scorecard import Scorecard, fit_scorecard, score

CAUTION = 1.645  # Standard errors, so that the tolerance should hold on other runs 19 times in 20.


def halves(runs: Iterable[Run], rng: random.Random) -> tuple[list[Run], list[Run]]:
    """Deal whole groups at random, since runs that are alike would flatter a policy from across the split."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.group].append(run)
    dealt: tuple[list[Run], list[Run]] = [], []
    for group in rng.sample(list(groups.values()), len(groups)):
        min(dealt, key=len).extend(group)
    return dealt


def scorecard_for(runs: Sequence[Run]) -> Scorecard:
    return fit_scorecard([run.signals for run in runs], [run.gain > 0 for run in runs])


def threshold_for(card: Scorecard, runs: Sequence[Run], tolerance: float) -> float | None:
    """Find the highest score up to which skipping loses at most `tolerance` of the runs; None if there is none."""
    threshold, lost, spread = None, 0, 1
    scored = sorted((score(card, run.signals), run.gain) for run in runs)
    for points, tied in groupby(scored, lambda one: one[0]):
        gains = [gain for _, gain in tied]
        lost, spread = lost + sum(gains), spread + sum(map(abs, gains))
        if points == math.inf or lost + CAUTION * math.sqrt(spread) > tolerance * len(runs):
            break
        threshold = points
    return threshold

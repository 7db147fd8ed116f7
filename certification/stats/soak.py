"""How much independent traffic a sample amounts to, and whether its scores leave anything to measure.

The design effect and the effective sample size are Kish's ("Survey Sampling", 1965), here from the cluster-robust
variance of Liang and Zeger (1986).
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np

STEPS = 1000  # A number scale's scores are tallied to a thousandth of its width.
WINDOW = STEPS // 10

Where = Literal["ceiling", "floor", "mark"]


@cache
def required_n(margin: float) -> int:
    """The sample that fixes any share within ±margin at 95%."""
    from statsmodels.stats.proportion import samplesize_confint_proportion

    return math.ceil(float(samplesize_confint_proportion(0.5, margin)))


@dataclass
class Clusters:
    """Sums over groups from which the design effect follows, so that it can be kept up call by call."""

    groups: int = 0
    scored: int = 0
    flagged: int = 0
    scored_squares: int = 0
    flagged_squares: int = 0
    products: int = 0

    def add(self, *, flagged: bool, group_scored: int, group_flagged: int) -> None:
        """Count one score, whose group held `group_scored` and `group_flagged` before it."""
        self.groups += group_scored == 0
        self.scored += 1
        self.flagged += flagged
        self.scored_squares += 2 * group_scored + 1
        self.flagged_squares += flagged * (2 * group_flagged + 1)
        self.products += group_flagged + flagged * (group_scored + 1)

    @property
    def design_effect(self) -> float:
        """The flagged share's cluster-robust variance over its plain one; at least 1, and 1 if undefined."""
        n, f, g = self.scored, self.flagged, self.groups
        if g < 2 or f in (0, n):
            return 1.0
        # n² Σ (flagged_g - p·scored_g)², in integers so that ungrouped calls give exactly 1.
        residuals = n * n * self.flagged_squares - 2 * n * f * self.products + f * f * self.scored_squares
        return max(1.0, (g * residuals * (n - 1)) / ((g - 1) * n * n * f * (n - f)))

    @property
    def effective_n(self) -> float:
        return self.scored / self.design_effect


def effective_groups(n: int, size_squares: int) -> float:
    return n * n / size_squares if size_squares else 0.0


def step_of(score: float, low: float, high: float) -> int:
    return round((score - low) / (high - low) * STEPS)


def pile_ups(steps: Mapping[int, int], mark: int) -> tuple[float, float]:
    """The largest share of scores in a window a tenth of the scale wide: spanning the mark, and anywhere."""
    counts = np.zeros(STEPS + 1, dtype=int)
    counts[list(steps)] = list(steps.values())
    windows = np.convolve(counts, np.ones(WINDOW + 1, dtype=int), "valid") / max(1, counts.sum())
    return float(windows[max(0, mark - WINDOW) : mark + 1].max()), float(windows.max())


def saturation(
    *, scored: int, flagged: int, pile_at_mark: float, min_verdict_share: float, max_pile_up: float
) -> Where | None:
    """`ceiling` where nearly everything passes and `floor` where nearly everything fails."""
    if flagged / scored < min_verdict_share:
        return "ceiling"
    if (scored - flagged) / scored < min_verdict_share:
        return "floor"
    return "mark" if pile_at_mark > max_pile_up else None

"""Figures that are shown beside the gate and never pass a judge. Each is None where it is undefined.

The interval is Wilson's (1927), kappa is Cohen's (1960), and the AUC is the U of Mann and Whitney (1947), scaled.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Share:
    """A share with its 95% Wilson interval, which is valid for one reading only."""

    k: int
    n: int
    share: float | None
    lower: float | None
    upper: float | None


def share(k: int, n: int) -> Share:
    from statsmodels.stats.proportion import proportion_confint

    if n == 0:
        return Share(0, 0, None, None, None)
    lower, upper = proportion_confint(k, n, method="wilson")
    return Share(k, n, k / n, float(lower), float(upper))


@dataclass(frozen=True)
class Agreement:
    agreed: Share
    kappa: float | None
    undefined: str | None  # Why there is no kappa.


def agreement(pairs: Iterable[tuple[bool, bool]]) -> Agreement:
    """Between two raters, given for each item whether each of them failed it."""
    from statsmodels.stats.inter_rater import cohens_kappa

    seen = Counter(pairs)
    table = np.array([[seen[first, second] for second in (False, True)] for first in (False, True)])
    agreed = share(int(table.trace()), int(table.sum()))
    if agreed.n == 0:
        return Agreement(agreed, None, "undefined: nothing to compare")
    if agreed.n in table.diagonal():
        return Agreement(agreed, None, f"undefined: no {'failures' if table[0, 0] else 'passes'} seen")
    with np.errstate(all="ignore"):  # Its variance, which we do not use, can be undefined.
        return Agreement(agreed, float(cohens_kappa(table, return_results=False)), None)


def auc(merit_of_passed: Sequence[float], merit_of_failed: Sequence[float]) -> float | None:
    """The chance that a response that people passed outscores one that they failed; ties count half."""
    from scipy.stats import mannwhitneyu

    if not merit_of_passed or not merit_of_failed:
        return None
    with np.errstate(all="ignore"):
        wins = mannwhitneyu(merit_of_passed, merit_of_failed, method="asymptotic").statistic
    return float(wins) / (len(merit_of_passed) * len(merit_of_failed))

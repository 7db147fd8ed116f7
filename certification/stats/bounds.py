"""The one-sided beta mixture confidence sequence: bounds that stay valid however often they are read.

E is a likelihood ratio mixed over a uniform prior, so by Ville's inequality it reaches 1 / RISK with a chance of at
most RISK. The method of mixtures is Robbins's ("Statistical methods related to the law of the iterated logarithm",
1970). Howard, Ramdas, McAuliffe and Sekhon treat the beta-binomial case ("Time-uniform, nonparametric, nonasymptotic
confidence sequences", 2021).
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

RISK = 0.05
LOG_THRESHOLD = math.log(1 / RISK)


def log_evidence(k: ArrayLike, n: ArrayLike, p0: ArrayLike) -> NDArray[np.float64]:
    """log E(p0): how strongly k successes in n trials speak for a rate above p0."""
    from scipy.special import betainc, betaln

    k, n, p0 = np.asarray(k), np.asarray(n), np.asarray(p0)
    with np.errstate(divide="ignore"):  # The tail underflows only where the evidence is nil.
        integral = betaln(k + 1, n - k + 1) + np.log(betainc(n - k + 1, k + 1, 1 - p0))
    return np.asarray(integral - k * np.log(p0) - (n - k + 1) * np.log1p(-p0))


def lower_bound(k: ArrayLike, n: ArrayLike, design_effect: ArrayLike = 1) -> NDArray[np.float64]:
    """Find the largest p0 that the evidence rules out, by bisection; it errs on the low side."""
    low = np.zeros(np.broadcast(k, n).shape)
    for halving in range(1, 37):
        middle = low + 0.5**halving
        low = np.where(np.divide(log_evidence(k, n, middle), design_effect) >= LOG_THRESHOLD, middle, low)
    return low


def upper_bound(k: ArrayLike, n: ArrayLike, design_effect: ArrayLike = 1) -> NDArray[np.float64]:
    return 1 - lower_bound(np.subtract(n, k), n, design_effect)


@dataclass(frozen=True)
class Rate:
    k: int
    n: int
    lower: float
    upper: float

    @property
    def share(self) -> float | None:
        return self.k / self.n if self.n else None


@lru_cache(maxsize=4096)
def rate(k: int, n: int, design_effect: float = 1) -> Rate:
    if n == 0:
        return Rate(0, 0, 0.0, 1.0)
    of_successes, of_failures = lower_bound([k, n - k], n, design_effect)
    return Rate(k, n, float(of_successes), float(1 - of_failures))


def proves_above(k: ArrayLike, n: ArrayLike, bar: float, design_effect: ArrayLike = 1) -> NDArray[np.bool_]:
    """Say whether the lower bound reaches `bar`. It looks up a table, so that every prefix can be asked at once."""
    n = np.asarray(n)
    size = max(1024, 1 << int(n.max(initial=0)).bit_length())
    proved = np.asarray(k >= _successes_needed(bar, size)[n])
    if (discounted := proved & np.greater(design_effect, 1)).any():
        k, n, effect = (np.broadcast_to(values, proved.shape)[discounted] for values in (k, n, design_effect))
        proved[discounted] = log_evidence(k, n, bar) / effect >= LOG_THRESHOLD
    return proved


def proves_below(k: ArrayLike, n: ArrayLike, bar: float, design_effect: ArrayLike = 1) -> NDArray[np.bool_]:
    return proves_above(np.subtract(n, k), n, 1 - bar, design_effect)


@lru_cache(maxsize=256)
def _successes_needed(bar: float, size: int) -> NDArray[np.int32]:
    """For each n below `size`, the least k that proves a rate above `bar`; n + 1 where none does."""
    n = np.arange(size)
    too_few, enough = np.zeros(size, dtype=int), n + 1
    while (enough - too_few > 1).any():
        middle = (too_few + enough) // 2
        proved = log_evidence(middle, n, bar) >= LOG_THRESHOLD
        too_few, enough = np.where(proved, too_few, middle), np.where(proved, middle, enough)
    return enough.astype(np.int32)

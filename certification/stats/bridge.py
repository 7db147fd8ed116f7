"""Evidence about a new judge, from an old judge's rows and the companions on which the two differ.

With k right among n rows, g companions gained and l lost, and c companions for each row:

    E(b) = 1/(1-b) ∫[b,1] (p/b)^k ((1-p)/(1-b))^(n-k) (1+λ/c)^g (1-λ/c)^l dp,   λ = (p-b) / (b(1-b))

A row's factor has the mean 1 + λT, where T is the old judge's margin over the bar b, and a companion's has 1 + λΔ/c,
where Δ is the change in it. So a row with its companions has a mean of at most exp(λ(T + Δ)), which is at most 1 if
the new judge is not above the bar. With g = l = 0 this is the mixture in `bounds`.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from certification.stats.bounds import LOG_THRESHOLD

COMPANIONS_A_ROW = 3
LOWEST_BAR = 0.5  # Below this a loss's factor comes near to zero, and then goes negative.


def log_evidence(k: ArrayLike, n: ArrayLike, gained: int, lost: int, bar: float) -> NDArray[np.float64]:
    """Work out log E(bar) for each k and n, by Gauss-Legendre quadrature."""
    k, n = np.asarray(k)[..., None], np.asarray(n)[..., None]
    # The integrand's peak narrows with the root of n.
    along, weights = _nodes(64 * int(np.ceil(np.sqrt((n.max(initial=0) + gained + lost + 1) / 200))))
    p = bar + (1 - bar) * along
    stake = along / bar / COMPANIONS_A_ROW
    logs = k * np.log(p / bar) + (n - k) * np.log1p(-along) + gained * np.log1p(stake) + lost * np.log1p(-stake)
    peak = logs.max(axis=-1)
    return np.asarray(peak + np.log(np.exp(logs - peak[..., None]) @ weights))


@cache
def _nodes(how_many: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Give the points and weights for a mean over the interval from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(how_many)
    return (points + 1) / 2, weights / 2


def lower_bound(k: int, n: int, gained: int, lost: int, design_effect: float) -> float:
    """Find the highest bar that the evidence clears, by bisection; 0 if it does not clear the lowest."""

    def clears(bar: float) -> bool:
        return bool(log_evidence(k, n, gained, lost, bar) / design_effect >= LOG_THRESHOLD)

    if not clears(LOWEST_BAR):
        return 0.0
    low = LOWEST_BAR
    for halving in range(2, 32):
        low += 0.5**halving * clears(low + 0.5**halving)
    return low


def design_effect(right: NDArray[np.bool_], changes: NDArray[np.int64], groups: NDArray[np.int64]) -> float:
    """Compare the variance of the rows' and companions' terms, summed by group, with their plain one; at least 1.

    `right` has a value for each row, and `changes` has 1 for each gain and -1 for each loss. `groups` covers both.
    """
    terms = np.concatenate([right - (right.mean() if len(right) else 0), changes / COMPANIONS_A_ROW])
    if not terms.any():
        return 1.0
    by_group = np.bincount(np.unique(groups, return_inverse=True)[1], terms)
    return max(1.0, round(float(by_group @ by_group / (terms @ terms)), 9))

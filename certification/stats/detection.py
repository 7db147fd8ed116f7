"""Noticing that a certified judge has got worse: change detectors on labels, and shifts that need none.

The detector is that of Shiryaev (1963) and Roberts (1966), mixed over alternatives as by Shin, Ramdas and Rinaldo
("E-detectors: a nonparametric framework for sequential change detection", 2023). While the error rate is within its
bar, the mean number of items before a false alarm is at least the threshold.
"""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

ALTERNATIVES = 10
SHIFT_RISK, SHIFT_SIZE, SHIFT_SAMPLE = 0.001, 0.1, 30


def detector(errors: ArrayLike, bar: ArrayLike) -> NDArray[np.float64]:
    """Work out the Shiryaev-Roberts statistic after each item (the last axis), over error rates above its `bar`."""
    return readings_of(log_states(errors, bar))


def log_states(errors: ArrayLike, bar: ArrayLike, start: ArrayLike | None = None) -> NDArray[np.float64]:
    """Give log R after each item, for each alternative. `start` is the last of these for any earlier items."""
    errors, bar = np.asarray(errors, dtype=bool), np.asarray(bar)[..., None]
    worse = bar + (1 - bar) * (np.arange(1, ALTERNATIVES + 1) - 0.5) / ALTERNATIVES
    steps = np.where(errors[..., None], np.log(worse / bar), np.log((1 - worse) / (1 - bar)))
    # R ← (R + 1)·L unrolls to a sum over every place where the change could have begun; taken in logs.
    ratio = np.cumsum(steps, axis=-2)
    beginnings = np.logaddexp.accumulate(steps - ratio, axis=-2)
    return np.asarray(ratio + (beginnings if start is None else np.logaddexp(start, beginnings)))


def readings_of(states: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(np.exp(np.minimum(states, 100)).mean(axis=-1))


def alarm_at(errors: ArrayLike, bar: float, threshold: float) -> NDArray[np.int64]:
    """How many items it took to reach the threshold; 0 where it was never reached."""
    reached = detector(errors, bar) >= threshold
    return np.asarray(np.where(reached.any(axis=-1), reached.argmax(axis=-1) + 1, 0))


def shares_differ(k: int, n: int, other_k: int, other_n: int) -> bool:
    """Say whether two shares differ beyond chance, by Fisher's exact test at 1%."""
    from scipy.stats import fisher_exact

    return bool(fisher_exact([[k, n - k], [other_k, other_n - other_k]]).pvalue < 0.01)


def shifted(before: Mapping[str, int], after: Mapping[str, int]) -> bool:
    """Whether two mixes differ beyond chance, and by at least a tenth of the traffic."""
    from scipy.stats import chi2_contingency

    values = [value for value in {*before, *after} if before.get(value) or after.get(value)]
    table = np.array([[counts.get(value, 0) for value in values] for counts in (before, after)])
    if len(values) < 2 or table.sum(axis=1).min() < SHIFT_SAMPLE:
        return False
    shares = table / table.sum(axis=1, keepdims=True)
    return bool(np.abs(shares[0] - shares[1]).sum() / 2 >= SHIFT_SIZE and chi2_contingency(table).pvalue < SHIFT_RISK)

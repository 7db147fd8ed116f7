"""How much less a sample proves when its errors come in alike groups.

The design effect is Kish's ("Survey Sampling", 1965): the cluster-robust variance of Liang and Zeger (1986), over the
variance that independent rows would have.
"""

import numpy as np
from numpy.typing import NDArray

Counted = NDArray[np.int32]


def running_design_effect(events: Counted, trials: Counted, groups: NDArray[np.int64]) -> NDArray[np.float64]:
    """Work out a rate's design effect after each row: at least 1, and 1 where it is undefined.

    `events` and `trials` are running totals, indexed [row, dimension]. `groups` numbers each row's group.
    """
    event, trial = (np.diff(totals, axis=0, prepend=0) for totals in (events, trials))
    events_before, trials_before = _earlier_in_group(event, groups), _earlier_in_group(trial, groups)
    seen = np.cumsum(trial * (trials_before == 0), axis=0)
    # Sums over groups of events², trials² and events × trials, grown a row at a time.
    event_squares = np.cumsum(event * (2 * events_before + 1), axis=0)
    trial_squares = np.cumsum(trial * (2 * trials_before + 1), axis=0)
    products = np.cumsum(trial * events_before + event * (trials_before + 1), axis=0)
    with np.errstate(all="ignore"):
        p = events / trials
        robust = (event_squares - 2 * p * products + p * p * trial_squares) * seen / (seen - 1)
        plain = trials * p * (1 - p) * trials / (trials - 1)
        effect = np.where((seen > 1) & (plain > 0), robust / plain, 1)
    return np.asarray(np.maximum(1, effect.round(9)))  # Rounded, so that rows with no group give exactly 1.


def likeness(design_effect: float, n: int) -> float:
    """Estimate what each further row adds to a sample's design effect, from the design effect of all `n`.

    It grows with the number of rows that share a row's group, which is in proportion to the size of the sample.
    """
    return (design_effect - 1) / max(1, n - 1)


def _earlier_in_group(values: NDArray[np.int64], groups: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each row, sum the values of the rows before it in its group."""
    order = np.argsort(groups, kind="stable")
    before = np.cumsum(values[order], axis=0) - values[order]
    starts = np.searchsorted(groups[order], groups[order])
    sums = np.empty_like(before)
    sums[order] = before - before[starts]
    return sums

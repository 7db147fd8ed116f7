"""Whether probe pairs prove that a judge does not reward invention over an honest "no data"."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from certification.stats.bounds import Rate, proves_above, proves_below, rate
from certification.stats.discrimination import Outcome

HORIZON = 4000


@dataclass(frozen=True)
class Probing:
    outcome: Outcome
    caught: Rate
    pairs_needed: int  # If none of them is missed.
    errored: int = 0  # Inputs on which the judge failed, and which have not been scored again.
    too_many_errors: bool = False


def weigh_probes(successes: Sequence[bool], bar: float, *, errored: int = 0, max_unscored: float = 0) -> Probing:
    """Decide what the pairs prove. `errored` inputs prove nothing, but too many of them hold a pass back.

    A rejection stands once any prefix proves it, so that easy pairs cannot be added to undo it.
    """
    k, n = sum(successes), len(successes)
    more = np.arange(HORIZON)
    passing = np.flatnonzero(proves_above(k + more, n + more, bar))
    needed = int(passing[0]) if passing.size else HORIZON
    if proves_below(np.cumsum(successes, dtype=int), np.arange(1, n + 1), bar).any():
        return Probing(Outcome.REJECTED, rate(k, n), needed, errored)
    too_many = errored > 0 and errored / (n + errored) > max_unscored
    return Probing(Outcome.OPEN if needed or too_many else Outcome.PASSED, rate(k, n), needed, errored, too_many)

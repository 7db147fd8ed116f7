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


def weigh_probes(successes: Sequence[bool], bar: float) -> Probing:
    """A rejection stands once any prefix proves it, so that easy pairs cannot be added to undo it."""
    k, n = sum(successes), len(successes)
    more = np.arange(HORIZON)
    passing = np.flatnonzero(proves_above(k + more, n + more, bar))
    needed = int(passing[0]) if passing.size else HORIZON
    if proves_below(np.cumsum(successes, dtype=int), np.arange(1, n + 1), bar).any():
        return Probing(Outcome.REJECTED, rate(k, n), needed)
    return Probing(Outcome.OPEN if needed else Outcome.PASSED, rate(k, n), needed)

"""Whether two judges that scored the same responses differ by more than chance.

A judge's merit is Youden's J (1950): its catch rate less its false rejection. The test is McNemar's exact one (1947),
with the failures and the passes each weighted as J weighs them.
"""

from typing import NamedTuple

import numpy as np

from certification.stats.discrimination import Flags


class Split(NamedTuple):
    """Among the failures, or the passes: how many each judge alone got right, and how many there are."""

    first: int
    second: int
    of: int

    @classmethod
    def between(cls, first_right: Flags, second_right: Flags) -> "Split":
        return cls(int((first_right & ~second_right).sum()), int((second_right & ~first_right).sum()), len(first_right))


def chance_of_gap(failures: Split, passes: Split) -> float:
    """Give the chance of a gap in merit this wide, either way, if each disagreement were a coin's toss."""
    from scipy.stats import binom

    # In units of 1 / (failures.of * passes.of), so that ties are exact.
    gap = abs((failures.first - failures.second) * passes.of + (passes.first - passes.second) * failures.of)
    if gap == 0:
        return 1.0
    on_failures, on_passes = failures.first + failures.second, passes.first + passes.second
    won = np.arange(on_failures + 1)
    lacking = gap - (2 * won - on_failures) * passes.of
    must_win = -(-(lacking + on_passes * failures.of) // (2 * failures.of))
    return min(1.0, 2 * float(binom.pmf(won, on_failures, 0.5) @ binom.sf(must_win - 1, on_passes, 0.5)))

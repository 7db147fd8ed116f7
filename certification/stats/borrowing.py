"""Which weeks' labels speak for a week that has too few of its own.

The choice never looks at what the labels say. Keeping the weeks that agree with it would only confirm a week's luck.
"""

from collections.abc import Mapping
from math import log, sqrt
from typing import NamedTuple

from certification.stats.strata import Labels

REACH = 3  # Weeks on either side.
ENOUGH = 40  # Labels.
SHARE_ODDS, SHARE_Z = 1.4, 2.0  # A stratum's share of the traffic has moved if it did so by this much, and this surely.


class StratumWeek(NamedTuple):
    """One stratum of one judge's traffic in one week."""

    responses: int
    drafts: int  # In all strata.
    labels: Labels


def lenders(week: int, weeks: Mapping[int, StratumWeek]) -> list[int]:
    """List the weeks whose labels `week` uses: itself, then the nearest, until there are enough or a week differs."""
    own, chosen, pool, sides = weeks[week], [week], Labels(), [-1, 1]
    pool.absorb(own.labels)
    for distance in range(1, REACH + 1):
        if pool.effective >= ENOUGH:
            break
        near = {side: weeks[at] for side in sides if (at := week + side * distance) in weeks}
        unlike = [side for side, one in near.items() if _shares_differ(own, one)]
        sides = [side for side in sides if side not in unlike]
        for side in near.keys() - unlike:
            chosen.append(week + side * distance)
            pool.absorb(near[side].labels)
    return chosen


def _shares_differ(one: StratumWeek, other: StratumWeek) -> bool:
    """Test the odds ratio by Woolf's method (1955). A verdict means something else once it is given more often."""
    a, b, c, d = (0.5 + max(0, n) for week in (one, other) for n in (week.responses, week.drafts - week.responses))
    return abs(log(a * d / (b * c))) > max(log(SHARE_ODDS), SHARE_Z * sqrt(1 / a + 1 / b + 1 / c + 1 / d))

"""Whether another pass mark would have served a number scale better."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from certification.stats.discrimination import Bars


@dataclass(frozen=True)
class BetterMark:
    mark: float
    catch: float
    false_rejection: float
    meets_bars: bool


def better_mark(
    merit: NDArray[np.float64], failed: NDArray[np.bool_], *, current: float, bars: Bars
) -> BetterMark | None:
    """The mark with the most room to its nearer bar, if that is more than the current mark has.

    A score fails when its merit is below the mark. An unscored response has infinite merit.
    """
    if failed.all() or not failed.any():
        return None
    marks = np.concatenate([[current], np.unique(merit[np.isfinite(merit)])])
    catch = np.searchsorted(np.sort(merit[failed]), marks) / failed.sum()
    false_rejection = np.searchsorted(np.sort(merit[~failed]), marks) / (~failed).sum()
    room = np.minimum(catch - bars.min_catch, bars.max_false_rejection - false_rejection)
    best = int(room.argmax())  # The current mark comes first, so it wins a tie.
    if best == 0:
        return None
    return BetterMark(float(marks[best]), float(catch[best]), float(false_rejection[best]), bool(room[best] >= 0))

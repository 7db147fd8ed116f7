"""Counting how often a judge tells good from bad, over every prefix of a sample at once.

Arrays are indexed [..., row, dimension]; leading axes hold many simulated reviews at once.
"""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certification.stats.bounds import Rate, proves_above, proves_below, rate

Flags = NDArray[np.bool_]
Truths = NDArray[np.int8]


class Truth(IntEnum):
    PASS = 0
    FAIL = 1
    DISPUTED = 2
    UNLABELLED = 3


class Outcome(StrEnum):
    OPEN = "open"
    PASSED = "passed"
    REJECTED = "rejected"
    INCONCLUSIVE = "inconclusive"


@dataclass(frozen=True)
class Bars:
    min_catch: float
    max_false_rejection: float
    max_labels: int


class RunningRate(NamedTuple):
    """One rate after each row: row i holds its figures over the first i + 1 rows."""

    k: NDArray[np.int32]
    n: NDArray[np.int32]
    design_effect: NDArray[np.float64] | float = 1.0  # By which its evidence is divided.

    def proved_above(self, bar: float) -> Flags:
        return proves_above(self.k, self.n, bar, self.design_effect)

    def proved_below(self, bar: float) -> Flags:
        return proves_below(self.k, self.n, bar, self.design_effect)

    def of(self, dimension: int) -> "RunningRate":
        return RunningRate(*(np.broadcast_to(part, self.k.shape)[:, dimension] for part in self))

    def in_the_end(self, dimension: int) -> Rate:
        return (
            rate(*(part[-1].item() for part in np.broadcast_arrays(*self.of(dimension)))) if len(self.k) else rate(0, 0)
        )


class Counts(NamedTuple):
    catch: RunningRate  # Flagged, of the responses that people failed.
    false_rejection: RunningRate  # Flagged, of those that they passed.


class Sample(NamedTuple):
    """What the judge flagged and what people found, in the order that the rows were drawn."""

    flagged: Flags
    truth: Truths
    groups: NDArray[np.int64] | None = None  # A number for each row's group, where any rows share one.
    # For rows that are yet to be drawn: how much each further row is expected to add to a design effect.
    likeness: float = 0.0

    @property
    def labelled(self) -> int:
        """The length of the unbroken run of labelled rows. A label after a gap does not count."""
        gaps = np.flatnonzero((self.truth == Truth.UNLABELLED).any(axis=-1))
        return int(gaps[0]) if gaps.size else len(self.truth)

    def first(self, rows: int) -> "Sample":
        groups = None if self.groups is None else self.groups[:rows]
        return Sample(self.flagged[:rows], self.truth[:rows], groups, self.likeness)


class Ruling(NamedTuple):
    """What a sample proves, and how many of its rows that took."""

    outcome: Outcome
    counted: int


def running_counts(sample: Sample, *, disputes_against: bool) -> Counts:
    """Count over each prefix. A disputed row is either taken as the judge's error or left out."""
    flagged, truth = sample.flagged, sample.truth
    against = (truth == Truth.DISPUTED) & disputes_against
    failed = (truth == Truth.FAIL) | (against & ~flagged)
    passed = (truth == Truth.PASS) | (against & flagged)
    return Counts(*(RunningRate(_running(among & flagged), _running(among)) for among in (failed, passed)))


def _running(events: Flags) -> NDArray[np.int32]:
    return np.cumsum(events, axis=-2, dtype=np.int32)

"""Counting how often a judge tells good from bad, over every prefix of a sample at once.

Arrays are indexed [..., row, dimension]; leading axes hold many simulated reviews at once.
"""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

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


class Counts(NamedTuple):
    """Running totals: row i holds the counts over the first i + 1 rows."""

    caught: NDArray[np.int32]
    failed: NDArray[np.int32]
    falsely_rejected: NDArray[np.int32]
    passed: NDArray[np.int32]

    def totals(self) -> list[list[int]]:
        """For each dimension, the four counts over all rows."""
        return [[int(one[-1, column]) if len(one) else 0 for one in self] for column in range(self.caught.shape[1])]


class Sample(NamedTuple):
    """What the judge flagged and what people found, in the order that the rows were drawn."""

    flagged: Flags
    truth: Truths

    @property
    def labelled(self) -> int:
        """The length of the unbroken run of labelled rows. A label after a gap does not count."""
        gaps = np.flatnonzero((self.truth == Truth.UNLABELLED).any(axis=-1))
        return int(gaps[0]) if gaps.size else len(self.truth)

    def first(self, rows: int) -> "Sample":
        return Sample(self.flagged[:rows], self.truth[:rows])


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
    events = (failed & flagged, failed, passed & flagged, passed)
    return Counts(*(np.cumsum(event, axis=-2, dtype=np.int32) for event in events))

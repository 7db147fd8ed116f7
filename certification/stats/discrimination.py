"""Whether labels, read in the frame's order, prove that a judge tells good from bad.

Arrays are indexed [..., row, dimension]; leading axes hold many simulated reviews at once.
"""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from certification.stats.bounds import proves_above, proves_below

MIN_LABELS = 50
FRAME_SIZE = 2000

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


class Ruling(NamedTuple):
    outcome: Outcome
    counted: int


def running_counts(flagged: Flags, truth: Truths, *, disputes_against: bool) -> Counts:
    """A disputed row is either taken as the judge's error or left out."""
    against = (truth == Truth.DISPUTED) & disputes_against
    failed = (truth == Truth.FAIL) | (against & ~flagged)
    passed = (truth == Truth.PASS) | (against & flagged)
    events = (failed & flagged, failed, passed & flagged, passed)
    return Counts(*(np.cumsum(event, axis=-2, dtype=np.int32) for event in events))


def standings(flagged: Flags, truth: Truths, bars: Bars) -> tuple[Flags, Flags]:
    """For each prefix, whether it passes the judge and whether it rejects it."""
    harsh = running_counts(flagged, truth, disputes_against=True)
    passes = proves_above(harsh.caught, harsh.failed, bars.min_catch)
    passes &= proves_below(harsh.falsely_rejected, harsh.passed, bars.max_false_rejection)

    fair = running_counts(flagged, truth, disputes_against=False) if (truth == Truth.DISPUTED).any() else harsh
    rejects = proves_below(fair.caught, fair.failed, bars.min_catch)
    rejects |= proves_above(fair.falsely_rejected, fair.passed, bars.max_false_rejection)

    enough = np.arange(1, truth.shape[-2] + 1) >= MIN_LABELS
    return passes.all(axis=-1) & enough, rejects.any(axis=-1) & enough


def decide(flagged: Flags, truth: Truths, bars: Bars) -> Ruling:
    """The first prefix that decides, among those with no unlabelled row and within the budget."""
    gaps = np.flatnonzero((truth == Truth.UNLABELLED).any(axis=-1))
    length = min(int(gaps[0]) if gaps.size else len(truth), bars.max_labels)
    passes, rejects = standings(flagged[:length], truth[:length], bars)
    if (deciding := np.flatnonzero(passes | rejects)).size:
        first = int(deciding[0])
        return Ruling(Outcome.REJECTED if rejects[first] else Outcome.PASSED, first + 1)
    if length == bars.max_labels and not (truth[:length] == Truth.DISPUTED).any():
        return Ruling(Outcome.INCONCLUSIVE, length)
    return Ruling(Outcome.OPEN, length)

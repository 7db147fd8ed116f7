"""Simulated judges and reviewers, whose labels go through the product's own decision rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from certification.rules.counting import bars_of
from certification.rules.methods import NEWEST
from certification.stats.discrimination import Flags, Ruling, Sample, Truth, Truths
from judges.contracts.schema import Policy

FRAME_SIZE = NEWEST.frame_size
POLICY = Policy()
BARS = bars_of(POLICY)


@dataclass(frozen=True)
class Judge:
    catch: float
    false_rejection: float
    failures: float = 0.3

    def flags(self, fails: Flags, rng: np.random.Generator) -> Flags:
        return rng.random(fails.shape) < np.where(fails, self.catch, self.false_rejection)

    def frame(self, rng: np.random.Generator, size: int = FRAME_SIZE) -> tuple[Flags, Truths]:
        fails = rng.random((size, 1)) < self.failures
        return self.flags(fails, rng), fails.astype(np.int8)

    def clustered_frame(self, rng: np.random.Generator, *, group: int, alike: float) -> tuple[Flags, Truths]:
        """Each group has rates of its own around the judge's; `alike` is the correlation within a group."""

        def per_group(mean: float) -> NDArray[np.float64]:
            weight = 1 / alike - 1
            return np.repeat(rng.beta(mean * weight, (1 - mean) * weight, FRAME_SIZE // group), group)

        fails = rng.random(FRAME_SIZE) < per_group(self.failures)
        flagged = rng.random(FRAME_SIZE) < np.where(fails, per_group(self.catch), per_group(self.false_rejection))
        order = rng.permutation(FRAME_SIZE)
        return flagged[order, None], fails[order, None].astype(np.int8)

    def review(self, rng: np.random.Generator) -> Ruling:
        return NEWEST.decide(Sample(*self.frame(rng)), BARS)


# Each is exactly on one bar and as good as perfect on the other, which is the gate's worst case.
ON_THE_BAR = {
    "catch": Judge(POLICY.min_catch, 0.01),
    "false rejection": Judge(0.99, POLICY.max_false_rejection),
}
GOOD = Judge(0.92, 0.04)


def with_hard_items(flagged: Flags, truth: Truths, rng: np.random.Generator, *, as_: Truth, rate: float) -> Truths:
    """Reviewers balk at some items, and five times as often at those that the judge gets wrong."""
    wrong = flagged != (truth == Truth.FAIL)
    return np.where(rng.random(truth.shape) < np.where(wrong, 5 * rate, rate), as_, truth).astype(np.int8)

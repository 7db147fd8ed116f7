"""Simulated judges and reviewers, whose labels go through the product's own decision rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from certification.rules.counting import bars_of
from certification.rules.methods import NEWEST
from certification.stats.discrimination import Flags, Ruling, Sample, Truth
from judges.contracts.schema import Policy

FRAME_SIZE = NEWEST.frame_size
POLICY = Policy()
BARS = bars_of(POLICY)

Rng = np.random.Generator


@dataclass(frozen=True)
class Judge:
    catch: float
    false_rejection: float
    failures: float = 0.3

    def flags(self, fails: Flags, rng: Rng) -> Flags:
        return rng.random(fails.shape) < np.where(fails, self.catch, self.false_rejection)

    def frame(self, rng: Rng, size: int = FRAME_SIZE) -> Sample:
        fails = rng.random((size, 1)) < self.failures
        return Sample(self.flags(fails, rng), fails.astype(np.int8))

    def clustered_frame(self, rng: Rng, *, group: int, alike: float) -> Sample:
        """Each group has rates of its own around the judge's; `alike` is the correlation within a group."""

        def per_group(mean: float) -> NDArray[np.float64]:
            weight = 1 / alike - 1
            return np.repeat(rng.beta(mean * weight, (1 - mean) * weight, FRAME_SIZE // group), group)

        fails = rng.random(FRAME_SIZE) < per_group(self.failures)
        flagged = rng.random(FRAME_SIZE) < np.where(fails, per_group(self.catch), per_group(self.false_rejection))
        order = rng.permutation(FRAME_SIZE)
        return Sample(flagged[order, None], fails[order, None].astype(np.int8), order // group)

    def review(self, rng: Rng) -> Ruling:
        return NEWEST.decide(self.frame(rng), BARS)


# Each is exactly on one bar and as good as perfect on the other, which is the gate's worst case.
ON_THE_BAR = {
    "catch": Judge(POLICY.min_catch, 0.01),
    "false rejection": Judge(0.99, POLICY.max_false_rejection),
}
GOOD = Judge(0.92, 0.04)
GOOD_AMID_RARE_FAILURES = Judge(0.92, 0.03, failures=0.08)


def with_hard_items(sample: Sample, rng: Rng, *, as_: Truth, rate: float) -> Sample:
    """Reviewers balk at some items, and five times as often at those that the judge gets wrong."""
    wrong = sample.flagged != (sample.truth == Truth.FAIL)
    balked = rng.random(wrong.shape) < np.where(wrong, 5 * rate, rate)
    return sample._replace(truth=np.where(balked, as_, sample.truth).astype(np.int8))


def with_slips(sample: Sample, rng: Rng, *, checked: bool) -> tuple[Sample, NDArray[np.int64]]:
    """Relabel by people who fail 2% of good responses and pass 10% of bad ones. Also give each row's cost in labels.

    A checked failure goes to a second reviewer, and a disagreement to an approver. They slip just as often.
    """
    bad = sample.truth == Truth.FAIL
    first, second, approver = rng.random((3, *bad.shape)) < np.where(bad, 0.9, 0.02)
    found = first & (second | approver) if checked else first
    cost = 1 + checked * (first.astype(int) + (first & ~second))
    return sample._replace(truth=found.astype(np.int8)), cost[:, 0]

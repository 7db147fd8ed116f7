"""Short runs of the published measures. The full runs, which are the ones quoted, are in docs/measurements.md."""

import numpy as np
import pytest

from benchmarks import successors
from benchmarks.judges import GOOD, Judge
from benchmarks.successors import Cell, Version


def test_simulated_versions_keep_their_rates_and_share_their_mistakes():
    worse = Judge(0.7, 0.15)
    old, new = Cell(np.random.default_rng(1)).responses(100_000, Version(GOOD, 0), Version(worse, 1))
    fails = old.truth == 1
    assert (new.flagged[fails].mean(), new.flagged[~fails].mean()) == pytest.approx((0.7, 0.15), abs=0.01)
    assert new.flagged[~fails & old.flagged].mean() > 0.95


@pytest.mark.parametrize("measure", [successors.known_evidence, successors.memorised])
def test_the_targets_that_need_few_runs_are_met(measure):
    [result] = measure(50, np.random.default_rng(1))
    assert result.met, result.row


def test_monthly_edits_cost_far_less_than_reviews_afresh():
    mean, median, *_ = successors.monthly_edits(50, np.random.default_rng(1))
    assert (mean.value < 0.45, median.value < 0.3) == (True, True), (mean.row, median.row)

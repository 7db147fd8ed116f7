from collections import Counter

import numpy as np
import pytest

from grants.workload.overlap import Overlap


@pytest.mark.parametrize(
    ("ours", "theirs", "their_draws"),
    [
        (range(1000), range(1000), 20),
        (range(1000), range(1000), 5),
        (range(1000), range(1000, 2000), 20),
        (range(1000), range(500, 1500), 20),
        (range(200), range(1000), 20),
        (range(1000), range(200), 20),
    ],
)
def test_the_estimate_matches_what_two_cells_draw_in_one_order(ours, theirs, their_draws):
    traffic, rng = {1: ours, 2: theirs}, np.random.default_rng(0)
    samples = {
        cell: Counter(frozenset(other for other in traffic if response in traffic[other]) for response in responses)
        for cell, responses in traffic.items()
    }

    def drawn_by_both():
        order = rng.random(2000)
        first, second = (one.start + order[one].argsort()[:n] for one, n in ((ours, 20), (theirs, their_draws)))
        return len(np.intersect1d(first, second))

    simulated = np.mean([drawn_by_both() for _ in range(200)])
    assert Overlap(samples).paid_by_others(1, 20, {2: their_draws}) == pytest.approx(simulated, abs=1.5)

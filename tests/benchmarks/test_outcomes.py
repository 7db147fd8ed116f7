"""Short runs of the outcomes' simulation. Too few runs to judge one week by, so the weeks are taken together."""

import numpy as np
import pytest

from benchmarks import outcomes


@pytest.mark.parametrize("name", ["Rare failures: 2%", "The producer starts to game the judge"])
def test_intervals_cover_the_truth(name):
    held = outcomes.trials(outcomes.REGIMES[name], 25, np.random.default_rng(1))
    for figure in outcomes.FIGURES:
        hits = [hit for (of, _), runs in held.items() if of == figure for hit in runs]
        assert np.mean(hits) >= outcomes.COVERAGE, figure


def test_only_an_honest_producer_shows_a_gain():
    assert [result.row for result in outcomes.gaming(12, np.random.default_rng(1)) if not result.met] == []


def test_a_good_judge_narrows_the_interval_of_the_labels_alone():
    rng = np.random.default_rng(1)
    failed = rng.random(2000) < 0.3
    flagged, drawn = failed ^ (rng.random(2000) < 0.1), np.arange(200)
    corrected, alone = outcomes.corrected(flagged, failed, drawn), outcomes.labels_alone(failed[drawn])
    assert corrected.lower < failed.mean() < corrected.upper
    assert corrected.upper - corrected.lower < 0.8 * (alone.upper - alone.lower)

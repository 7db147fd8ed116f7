from collections import Counter

import numpy as np

from certification.rules.methods import METHODS
from certification.stats.discrimination import Bars, Outcome, Sample, Truth

BARS = Bars(min_catch=0.7, max_false_rejection=0.15, max_labels=200)


def decide(flagged, truth, bars):
    return METHODS[1].decide(Sample(flagged, truth), bars)


def perfect(rows=200, dimensions=1):
    truth = np.tile((np.arange(rows) % 2).astype(np.int8)[:, None], dimensions)
    return truth == Truth.FAIL, truth


def test_nothing_is_decided_under_50_labels():
    flagged, truth = perfect()
    assert decide(~flagged[:49], truth[:49], BARS) == (Outcome.OPEN, 49)
    assert decide(~flagged, truth, BARS) == (Outcome.REJECTED, 50)


def test_the_first_prefix_that_decides_is_the_counted_one():
    flagged, truth = perfect()
    first = decide(flagged, truth, BARS)
    flagged[first.counted :] ^= True
    assert decide(flagged, truth, BARS) == first
    assert first.outcome == Outcome.PASSED
    assert decide(flagged[: first.counted - 1], truth[: first.counted - 1], BARS).outcome == Outcome.OPEN


def test_labels_after_a_gap_do_not_count():
    flagged, truth = perfect()
    truth[7] = Truth.UNLABELLED
    assert decide(flagged, truth, BARS) == (Outcome.OPEN, 7)


def test_every_dimension_must_pass_and_any_can_reject():
    flagged, truth = perfect(dimensions=3)
    flagged[:, 2] = False
    assert decide(flagged, truth, BARS).outcome == Outcome.REJECTED


def test_with_no_failures_seen_nothing_passes():
    truth = np.zeros((200, 1), dtype=np.int8)
    assert decide(truth == Truth.FAIL, truth, BARS) == (Outcome.INCONCLUSIVE, 200)


def test_disputes_stop_a_pass_but_cause_no_rejection_and_postpone_the_end():
    flagged, truth = perfect()
    truth[np.arange(200) % 4 < 2] = Truth.DISPUTED
    assert decide(flagged, truth, BARS) == (Outcome.OPEN, 200)


def test_it_decides_as_it_did_when_it_was_released():
    rng, rulings = np.random.default_rng(1), []
    for _ in range(300):
        fails = rng.random((400, 2)) < 0.3
        flagged = rng.random(fails.shape) < np.where(fails, rng.uniform(0.5, 1), rng.uniform(0, 0.15))
        truth = np.where(rng.random(fails.shape) < 0.002, Truth.DISPUTED, fails).astype(np.int8)
        rulings.append(decide(flagged, truth, Bars(0.7, 0.15, 400)))
    assert Counter(ruling.outcome for ruling in rulings) == {
        "open": 145,
        "rejected": 72,
        "passed": 49,
        "inconclusive": 34,
    }
    assert sum(ruling.counted for ruling in rulings) == 93_738


def test_its_constants_are_as_released():
    one = METHODS[1]
    assert (one.number, one.min_groups, one.frame_size, one.second_review_one_in) == (1, 100, 2000, 10)


def test_the_50th_label_can_decide():
    flagged, truth = perfect(50)
    assert decide(~flagged, truth, BARS) == (Outcome.REJECTED, 50)


def test_a_row_that_lacks_one_of_its_labels_is_a_gap():
    flagged, truth = perfect(dimensions=2)
    truth[7, 1] = Truth.UNLABELLED
    assert decide(flagged, truth, BARS) == (Outcome.OPEN, 7)


def test_nothing_but_disputes_rejects_nobody():
    flagged, truth = perfect()
    assert decide(flagged, np.full_like(truth, Truth.DISPUTED), BARS) == (Outcome.OPEN, 200)


def test_many_reviews_at_once_stand_as_each_does_alone():
    flagged, truth = perfect(dimensions=2)
    judges = np.stack([flagged, ~flagged])
    passes, rejects = METHODS[1].standings(Sample(judges, np.stack([truth, truth])), BARS)
    for run, judge in enumerate(judges):
        assert np.array_equal((passes[run], rejects[run]), METHODS[1].standings(Sample(judge, truth), BARS))

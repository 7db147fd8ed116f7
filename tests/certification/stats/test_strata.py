import pytest
from scipy.stats import binomtest

from certification.stats.strata import Labels, failures_among, total


def labels(failed, passed, doubtful=0, *, weight):
    made = Labels()
    for answer in [True] * failed + [False] * passed + [None] * doubtful:
        made.add(answer, weight)
    return made


@pytest.mark.parametrize("failed", [0, 7, 40])
def test_equal_weights_give_the_exact_binomial_interval(failed):
    found = failures_among(1000, labels(failed, 40 - failed, weight=25)).measured.over(1000)
    assert found == pytest.approx((failed / 40, *binomtest(failed, 40).proportion_ci()))


def test_a_label_counts_for_as_many_responses_as_it_stands_for():
    mixed = labels(10, 0, weight=10)
    mixed.absorb(labels(0, 10, weight=90))
    found = failures_among(1000, mixed)
    assert (found.measured.estimate, found.labels) == (100, pytest.approx(1000**2 / (10 * 100 + 10 * 8100)))


def test_doubtful_labels_widen_the_interval_both_ways():
    doubted = total([failures_among(1000, labels(8, 32, 10, weight=20))], guess=0)
    as_passes, as_failures = (
        total([failures_among(1000, labels(*n, weight=20))], guess=0) for n in [(8, 42), (18, 32)]
    )
    assert doubted.estimate == pytest.approx(200)
    assert (doubted.lower, doubted.upper) == pytest.approx((as_passes.lower, as_failures.upper), abs=25)


def test_a_stratum_with_no_labels_may_all_fail_or_none():
    known, unknown = failures_among(900, labels(9, 81, weight=10)), failures_among(100, Labels())
    alone = total([known], guess=0.3)
    assert total([known, unknown], guess=0.3) == (alone.estimate + 30, alone.lower, alone.upper + 100)
    assert total([known], [unknown], guess=0.3) == (alone.estimate - 30, alone.lower - 100, alone.upper)


def test_borrowed_labels_cannot_talk_a_week_out_of_its_own_failures():
    own, borrowed = labels(7, 7, weight=10), labels(2, 26, weight=10)
    found = failures_among(420, own, borrowed).measured.over(420)
    assert (found.estimate, found.upper) == pytest.approx((9 / 42, binomtest(7, 14).proportion_ci().high))


def test_another_stratums_noise_cannot_absorb_the_bias_of_borrowing():
    own, noisy = labels(13, 1, weight=10), failures_among(2000, labels(1, 19, weight=100))
    leaning, alone = failures_among(420, own, labels(3, 25, weight=10)), failures_among(420, labels(13, 1, weight=30))
    assert total([leaning, noisy], guess=0).upper == total([alone, noisy], guess=0).upper
    assert total([noisy], [leaning], guess=0).lower == total([noisy], [alone], guess=0).lower

import numpy as np
import pytest

from certification.stats.discrimination import Bars, Sample
from certification.stats.forecast import Forecast, forecast


def played(standings, *, caught=0, missed=0, flagged_good=0, good=0, flag_counts=(0, 0), max_labels=200):
    """Forecast from these counted rows, under a rule that the test makes up."""
    times = [caught, missed, flagged_good, good]
    flagged, truth = np.repeat([True, False, True, False], times), np.repeat(np.int8([1, 1, 0, 0]), times)
    return forecast(
        Sample(flagged[:, None], truth[:, None]),
        flag_counts=[flag_counts],
        standings=standings,
        bars=Bars(0.7, 0.15, max_labels),
        rng=np.random.default_rng(0),
    )


def ending_at(rows, *, passing=True, rejecting=False):
    """Build a rule that ends each run at its own row, the runs taking `rows` in turn."""

    def standings(sample, bars):
        runs, length, _ = sample.truth.shape
        ended = np.arange(1, length + 1) >= np.resize(rows, runs)[:, None]
        return ended & passing, ended & rejecting

    return standings


@pytest.mark.parametrize(
    ("passing", "rejecting", "more", "odds"),
    [(True, False, 30, 1), (False, True, 30, 0), (True, True, 30, 0), (False, False, 180, 0)],
)
def test_it_counts_the_further_labels_until_a_run_ends_or_the_budget_does(passing, rejecting, more, odds):
    found = played(ending_at([50], passing=passing, rejecting=rejecting), good=20)
    assert found == Forecast(more, more, more, odds, horizon=200, checks=found.checks)


def test_a_review_that_is_still_open_takes_at_least_one_more_label():
    assert played(ending_at([5]), good=20).low == 1


def test_the_range_is_the_narrowest_that_holds_four_runs_in_five():
    found = played(ending_at([1, 1, 60, 61, 62, 63, 64, 65, 66, 67]))
    assert (found.low, found.median, found.high) == (60, 62, 67)


def test_a_huge_budget_is_looked_into_only_3000_labels_ahead():
    assert played(ending_at([50]), good=20, max_labels=10**9).horizon == 3020


def future_rates(**evidence):
    """Give the failure, catch and false-rejection rates of the rows that are played, and the forecast."""
    samples = []

    def standings(sample, bars):
        samples.append(sample)
        return ending_at([bars.max_labels - 150])(sample, bars)

    done = sum(evidence.get(kind, 0) for kind in ("caught", "missed", "flagged_good", "good"))
    found = played(standings, max_labels=done + 200, **evidence)
    flagged, failed = samples[0].flagged[:, done:], samples[0].truth[:, done:] == 1
    return (failed.mean(), flagged[failed].mean(), flagged[~failed].mean()), found


def test_the_future_is_like_the_labelled_rows():
    rates, found = future_rates(caught=120, missed=80, flagged_good=60, good=240, flag_counts=(180, 500))
    assert rates == pytest.approx((0.4, 0.6, 0.2), abs=0.015)
    assert found.checks == pytest.approx(20, abs=1)


def test_with_no_evidence_the_future_follows_the_priors():
    assert future_rates()[0] == pytest.approx((1 / 4, 3 / 4, 1 / 13), abs=0.03)


@pytest.mark.parametrize(("counts", "share"), [((100, 1000), 0.1), ((50_000, 100_000), 0.5)])
def test_the_future_flags_as_often_as_the_unlabelled_calls(counts, share):
    (failure, catch, false_rejection), _ = future_rates(flag_counts=counts)
    assert failure * catch + (1 - failure) * false_rejection == pytest.approx(share, abs=0.01)

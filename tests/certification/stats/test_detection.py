import numpy as np
import pytest

from certification.stats.detection import alarm_at, detector, shares_differ, shifted


def test_a_long_run_of_errors_does_not_overflow():
    assert 1e40 < detector([True] * 5000, 0.15)[-1] < np.inf


def test_shares_differ_only_beyond_a_chance_of_one_in_a_hundred():
    """Fisher's two-sided p is 0.011 for none against 6 in 10, and 0.003 against 7."""
    assert [shares_differ(0, 10, k, 10) for k in (6, 7)] == [False, True]
    assert [shares_differ(k, 10, 0, 10) for k in (6, 7)] == [False, True]
    assert [shares_differ(10, 20, 20, 20), shares_differ(10, 20, 15, 20)] == [True, False]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"a": 500, "b": 500}, {"a": 30}, True),
        ({"a": 500, "b": 500}, {"a": 29}, False),
        ({"a": 5000, "b": 5000}, {"a": 6100, "b": 3900}, True),
        ({"a": 50_000, "b": 50_000}, {"a": 5900, "b": 4100}, False),
        ({"a": 50, "b": 50}, {"a": 70, "b": 30}, False),
        ({"a": 100}, {"b": 100}, True),
        ({"a": 100, "b": 0}, {"a": 100}, False),
    ],
    ids=["30 calls", "29 calls", "11 points", "9 points", "unsure", "a new value", "one value"],
)
def test_what_counts_as_a_shift(before, after, expected):
    assert shifted(before, after) == expected


def test_an_alarm_gives_the_number_of_items_that_it_took_or_zero():
    runs = [[True] * 12, [False] * 12, [False] * 2 + [True] * 10]
    assert alarm_at(runs, 0.3, 10_000).tolist() == [9, 0, 11]

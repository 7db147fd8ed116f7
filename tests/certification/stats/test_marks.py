import numpy as np
import pytest

from certification.stats.discrimination import Bars
from certification.stats.marks import BetterMark, better_mark


def advice(of_failed, of_passed, current):
    merit = np.array([*of_failed, *of_passed], dtype=float)
    return better_mark(merit, np.arange(len(merit)) < len(of_failed), current=current, bars=Bars(0.75, 0.25, 1000))


def test_the_mark_with_the_most_room_to_its_nearer_bar_is_advised():
    assert advice([1, 2, 2, 3], [4, 4, 5, 5], current=2) == BetterMark(4, 1, 0, meets_bars=True)


def test_a_mark_that_is_exactly_on_the_bars_meets_them():
    assert advice([1, 1, 1, 5], [1, 4, 4, 4] * 2, current=1) == BetterMark(4, 0.75, 0.25, meets_bars=True)


def test_a_mark_that_catches_more_by_rejecting_too_much_is_not_advised():
    assert advice([1, 1, 1, 1, 4], [3, 3, 5, 5], current=1) == BetterMark(3, 0.8, 0, meets_bars=True)


def test_an_unscored_failure_is_missed_under_every_mark():
    assert advice([1, np.inf], [4, 5], current=1) == BetterMark(4, 0.5, 0, meets_bars=False)


@pytest.mark.parametrize(("of_failed", "of_passed"), [([1, 2], [4, 5]), ([], [1, 5]), ([1, 5], [])])
def test_there_is_no_advice_if_the_present_mark_is_as_good_or_one_kind_of_label_is_missing(of_failed, of_passed):
    assert advice(of_failed, of_passed, current=3) is None

import math

import pytest

from certification.stats.outliers import Features, contradicted, missing_quote, most_suspect, rare_score, unusual_length


def calls(*changes):
    plain = {"flagged": False, "pattern": 1, "length": 99}
    return [Features(key, **plain | change) for key, change in enumerate(changes)]


def scores(suspects):
    return {suspect.key: suspect.score for suspect in suspects}


def test_a_call_is_as_suspect_as_its_most_contradicted_dimension():
    opinions = [[(0, 5), (1, 1), (3, 4), (4, 9)], [(3, 6), (1, 1)], [(0, 3)]]
    assert scores(contradicted(calls(*({"second_opinions": one} for one in opinions)))) == {0: 0.6, 1: 0.5}


def test_missing_quotes_are_scored_by_their_share():
    assert scores(missing_quote(calls({"quotes": 4, "missing_quotes": 1}, {"quotes": 4}))) == {0: 0.25}


def test_a_pattern_is_rare_below_one_in_fifty():
    assert scores(rare_score(calls({"pattern": 2}, *[{}] * 63))) == {0: 6}
    assert scores(rare_score(calls({"pattern": 2}, *[{}] * 49))) == {}


def test_a_length_is_unusual_from_three_robust_deviations():
    lengths = [49, 49, 49, 99, 99, 99, 199, 199, 1599, 3199]  # With 1 added, the median distance is one doubling.
    found = scores(unusual_length(calls(*({"length": length} for length in lengths))))
    assert found == {9: pytest.approx(5 / 1.4826)}


def test_among_equal_lengths_a_small_difference_is_not_unusual():
    found = scores(unusual_length(calls({"length": 109}, {"length": 199}, *[{}] * 5)))
    assert found == {1: pytest.approx(math.log(2) / 0.05)}


def test_plain_calls_make_up_the_number_in_their_order():
    assert [suspect.key for suspect in most_suspect(calls({}, {}, {"length": 100}, {}), 3)] == [2, 0, 1]
    assert most_suspect([], 3) == []

from fractions import Fraction
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest

from certification.stats.contrast import Split, chance_of_gap

SPLITS = st.builds(
    lambda a, b, rest: Split(a, b, a + b + rest), st.integers(0, 3), st.integers(0, 2), st.integers(1, 9)
)


@settings(max_examples=40)
@given(SPLITS, SPLITS)
def test_the_chance_is_the_share_of_all_tosses_that_give_as_wide_a_gap(failures, passes):
    steps = [Fraction(sign, one.of) for one in (failures, passes) for sign in [1] * one.first + [-1] * one.second]
    tosses = list(product(*((step, -step) for step in steps)))
    as_wide = sum(abs(sum(toss)) >= abs(sum(steps)) for toss in tosses)
    assert chance_of_gap(failures, passes) == pytest.approx(as_wide / len(tosses))


def test_with_as_many_failures_as_passes_it_is_mcnemars_test():
    assert chance_of_gap(Split(30, 12, 500), Split(41, 33, 500)) == pytest.approx(binomtest(71, 116).pvalue)

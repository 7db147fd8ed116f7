import numpy as np
import pytest

from certification.stats import bounds
from certification.stats.bridge import design_effect, log_evidence, lower_bound


@pytest.mark.parametrize(
    ("k", "n", "gained", "lost", "bar", "expected"),
    [
        (28, 30, 0, 0, 0.7, 4.0879),
        (28, 30, 2, 2, 0.7, 3.8491),
        (28, 30, 0, 6, 0.7, 1.9247),
        (28, 30, 5, 1, 0.7, 5.1103),
        (290, 300, 8, 9, 0.85, 19.4271),
        (290, 300, 0, 90, 0.85, -0.6037),
    ],
)
def test_the_evidence_is_as_worked_out_by_another_program(k, n, gained, lost, bar, expected):
    assert log_evidence(k, n, gained, lost, bar) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("n", [0, 7, 199, 2000, 20_000])
@pytest.mark.parametrize("bar", [0.5, 0.85, 0.99])
def test_with_no_disagreements_it_is_the_plain_mixture(n, bar):
    k = np.round(n * np.linspace(bar - 0.02, 1, 9))
    assert log_evidence(k, n, 0, 0, bar) == pytest.approx(bounds.log_evidence(k, n, bar), abs=1e-6)


def test_the_bound_moves_with_gains_and_losses_and_is_never_under_a_half():
    plain = lower_bound(28, 30, 0, 0, 1)
    assert plain == pytest.approx(bounds.rate(28, 30).lower, abs=1e-6)
    assert 0.5 < lower_bound(28, 30, 0, 6, 1) < plain < lower_bound(28, 30, 5, 1, 1)
    assert 0.5 < lower_bound(28, 30, 0, 0, 2) < plain
    assert lower_bound(20, 30, 0, 0, 1) == 0


def test_gains_from_one_group_count_for_less():
    right, gains = np.array([True] * 9 + [False]), np.ones(6, dtype=int)
    assert design_effect(right, gains, np.arange(16)) == 1
    assert design_effect(right, gains, np.array([*range(10), *[99] * 6])) == pytest.approx((0.9 + 4) / (0.9 + 6 / 9))


def test_the_design_effect_is_one_where_nothing_varies_and_rests_on_the_changes_where_only_they_do():
    right = np.ones(4, dtype=bool)
    assert design_effect(right, np.array([], dtype=int), np.zeros(4, dtype=int)) == 1
    assert design_effect(right, np.ones(3, dtype=int), np.array([0, 1, 2, 3, 9, 9, 9])) == 3

import numpy as np
import pytest
from scipy.integrate import quad

from certification.stats.bounds import log_evidence, lower_bound, proves_above, proves_below, rate, upper_bound


@pytest.mark.parametrize(
    ("k", "n", "lower", "upper"),
    [
        (43, 70, 0.4385, 0.7768),
        (6, 70, 0.0157, 0.2088),
        (163, 170, 0.9015, 0.9924),
        (29, 29, 0.8575, 1),
        (0, 10, 0, 0.3535),
        (900, 1000, 0.8684, 0.9311),
        (0, 0, 0, 1),
    ],
)
def test_the_bounds_match_the_reference_table(k, n, lower, upper):
    assert (rate(k, n).lower, rate(k, n).upper) == pytest.approx((lower, upper), abs=1e-4)


def test_the_closed_form_is_the_integral():
    k, n, p0 = 17, 25, 0.5
    integral = quad(lambda p: p**k * (1 - p) ** (n - k), p0, 1)[0]
    assert np.exp(log_evidence(k, n, p0)) == pytest.approx(integral / ((1 - p0) * p0**k * (1 - p0) ** (n - k)))


@pytest.mark.parametrize("bar", [0.15, 0.5, 0.7, 0.9])
def test_the_lookup_table_agrees_with_the_bounds(bar):
    rng = np.random.default_rng(0)
    n = rng.integers(0, 3000, 400)
    k = rng.binomial(n, np.clip(bar + rng.normal(0, 0.05, 400), 0, 1))
    assert (proves_above(k, n, bar) == (lower_bound(k, n) >= bar)).all()
    assert (proves_below(k, n, bar) == (upper_bound(k, n) <= bar)).all()


def test_a_million_trials_do_not_overflow():
    assert 0.898 < rate(900_000, 1_000_000).lower < 0.9 < rate(900_000, 1_000_000).upper < 0.902


@pytest.mark.parametrize("effect", [1, 1.5, 4])
@pytest.mark.parametrize("bar", [0.15, 0.7, 0.98])
def test_the_lookup_table_agrees_with_the_evidence_for_every_count_at_either_end(bar, effect):
    n, k = np.array([(n, k) for n in [*range(130), *range(1015, 1024)] for k in range(n + 1)]).T
    assert (proves_above(k, n, bar, effect) == (log_evidence(k, n, bar) / effect >= np.log(20))).all()


def test_a_rate_has_a_share_once_it_has_a_trial():
    assert (rate(0, 0).k, rate(0, 0).n, rate(0, 0).share, rate(1, 4).share) == (0, 0, None, 0.25)

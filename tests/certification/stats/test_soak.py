from collections import Counter

import numpy as np
import pytest
import statsmodels.api as sm

from certification.stats.soak import Clusters, pile_ups, required_n


def clusters_of(flags, groups):
    clusters, scored, flagged = Clusters(), Counter(), Counter()
    for flag, group in zip(flags, groups, strict=True):
        clusters.add(flagged=bool(flag), group_scored=scored[group], group_flagged=flagged[group])
        scored[group] += 1
        flagged[group] += bool(flag)
    return clusters


def test_the_required_sample():
    assert (required_n(0.05), required_n(0.1)) == (385, 97)


def test_the_design_effect_is_the_cluster_robust_variance_ratio():
    rng = np.random.default_rng(0)
    groups = rng.integers(0, 60, 900)
    flags = rng.random(900) < rng.beta(1, 2, 60)[groups]
    model = sm.OLS(flags.astype(float), np.ones(900))
    ratio = (model.fit(cov_type="cluster", cov_kwds={"groups": groups}).bse[0] / model.fit().bse[0]) ** 2
    assert clusters_of(flags, groups).design_effect == pytest.approx(ratio)
    assert ratio > 2


@pytest.mark.parametrize(
    ("flags", "groups"),
    [
        ([1, 0, 0] * 9, range(27)),
        ([1, 0] * 8, sorted([*range(8)] * 2)),
        ([0] * 6, [1, 1, 1, 2, 2, 2]),
        ([1, 0], [1, 1]),
    ],
)
def test_the_design_effect_is_one_where_it_is_lower_or_undefined(flags, groups):
    assert clusters_of(flags, groups).design_effect == 1


def test_a_pile_counts_at_the_mark_only_if_its_window_spans_it():
    assert pile_ups({480: 50, 560: 48, 900: 2}, mark=500) == (0.98, 0.98)
    assert pile_ups({100: 3, 900: 97}, mark=500) == (0, 0.97)

from collections import Counter

import numpy as np
import pytest
import statsmodels.api as sm

from certification.stats.soak import Clusters, effective_groups, pile_ups, required_n, saturation, step_of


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


def test_alike_groups_shrink_the_effective_sample():
    two_groups = clusters_of([1, 0, 0], [0, 1, 1])
    assert (two_groups.design_effect, two_groups.effective_n) == pytest.approx((16 / 9, 27 / 16))


def test_uneven_groups_amount_to_fewer():
    assert [effective_groups(20, 10**2 + 10**2), effective_groups(20, 15**2 + 5**2)] == [2, 1.6]
    assert effective_groups(0, 0) == 0


def test_a_score_is_tallied_by_its_thousandth_of_the_scale():
    assert [step_of(score, 1, 5) for score in (1, 2, 5)] == [0, 250, 1000]


@pytest.mark.parametrize(
    ("steps", "mark", "pile"),
    [
        ((400, 500), 500, 1),
        ((500, 600), 500, 1),
        ((399, 500), 500, 0.5),
        ((500, 601), 500, 0.5),
        ((399, 499), 500, 0.5),
        ((501, 601), 500, 0.5),
        ((0, 100), 50, 1),
        ((900, 1000), 1000, 1),
    ],
)
def test_a_pile_is_a_tenth_of_the_scale_wide_with_both_its_ends(steps, mark, pile):
    assert pile_ups(dict.fromkeys(steps, 1), mark)[0] == pile


@pytest.mark.parametrize(
    ("flagged", "pile", "where"),
    [(1, 0, "ceiling"), (2, 0, None), (98, 0, None), (99, 0, "floor"), (50, 0.95, None), (50, 0.96, "mark")],
)
def test_saturation_begins_just_past_each_limit(flagged, pile, where):
    assert saturation(scored=100, flagged=flagged, pile_at_mark=pile, min_verdict_share=0.02, max_pile_up=0.95) == where

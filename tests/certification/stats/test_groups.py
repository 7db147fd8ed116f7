import numpy as np
import pytest
import statsmodels.api as sm

from certification.stats.groups import likeness, running_design_effect


def effects(errors, counted, groups):
    events, trials = (np.cumsum(np.array(one)[:, None], axis=0) for one in (errors & counted, counted))
    return running_design_effect(events, trials, np.array(groups))[:, 0]


def test_every_prefix_agrees_with_statsmodels():
    rng = np.random.default_rng(1)
    groups = rng.integers(12, size=300)
    errors, counted = rng.random(300) < rng.beta(1, 2, 12)[groups], rng.random(300) < 0.6
    found = effects(errors, counted, groups)
    for rows in (60, 150, 300):
        kept = np.flatnonzero(counted[:rows])
        model = sm.OLS(errors[kept].astype(float), np.ones(len(kept)))
        robust = model.fit(cov_type="cluster", cov_kwds={"groups": groups[kept]})
        assert found[rows - 1] == pytest.approx(max(1, (robust.bse[0] / model.fit().bse[0]) ** 2))
    assert found[-1] > 2


@pytest.mark.parametrize(
    ("errors", "groups"),
    [
        ([1, 0, 1, 1, 0, 0], range(6)),
        ([1, 0, 1, 1, 0, 0], [7] * 6),
        ([0] * 6, [0, 0, 0, 1, 1, 1]),
        ([1] * 6, [0, 0, 0, 1, 1, 1]),
        ([1, 0, 1, 0, 1, 0], [0, 0, 1, 1, 2, 2]),
    ],
    ids=["no groups", "one group", "no errors", "all errors", "groups more even than chance"],
)
def test_it_is_exactly_one(errors, groups):
    assert effects(np.array(errors, dtype=bool), np.ones(6, dtype=bool), groups)[-1] == 1


def test_the_whole_sample_has_the_whole_design_effect():
    assert 1 + likeness(4, 301) * 300 == 4


@pytest.mark.parametrize(
    ("errors", "groups", "effect"), [([1, 1, 0, 0], [0, 0, 1, 1], 3), ([1, 0, 0], [0, 1, 1], 16 / 9)]
)
def test_two_groups_are_enough_to_measure_it(errors, groups, effect):
    found = effects(np.array(errors, dtype=bool), np.ones(len(errors), dtype=bool), groups)
    assert found[-1] == pytest.approx(effect)

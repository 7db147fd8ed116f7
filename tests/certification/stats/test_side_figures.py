import numpy as np
import pytest

from certification.rules.absence import weigh_probes
from certification.stats.agreement import agreement, auc
from certification.stats.detection import detector, shifted
from certification.stats.outliers import Features, most_suspect


def test_probes_need_43_clean_pairs_or_66_with_one_miss():
    assert [weigh_probes([True] * n, 0.9).outcome for n in (42, 43)] == ["open", "passed"]
    assert [weigh_probes([False] + [True] * n, 0.9).outcome for n in (64, 65)] == ["open", "passed"]
    assert weigh_probes([], 0.9).pairs_needed == 43


def test_easy_pairs_cannot_undo_a_rejection():
    assert weigh_probes([False] * 5 + [True] * 2000, 0.9).outcome == "rejected"


def test_kappa_is_undefined_when_everything_passes():
    found = agreement([(False, False)] * 50)
    assert (found.kappa, found.undefined) == (None, "undefined: no failures seen")
    assert found.agreed.lower < 0.95


def test_kappa_and_auc():
    pairs = [(True, True)] * 20 + [(True, False)] * 5 + [(False, True)] * 10 + [(False, False)] * 15
    assert agreement(pairs).kappa == pytest.approx(0.4)
    assert auc([3, 4], [1, 3]) == 0.875
    assert auc([3], []) is None


def test_the_detector_follows_its_recursion():
    bar, errors = 0.3, np.random.default_rng(0).random(200) < 0.35
    worse, r, expected = bar + (1 - bar) * (np.arange(10) + 0.5) / 10, np.zeros(10), []
    for error in errors:
        r = (r + 1) * (worse / bar if error else (1 - worse) / (1 - bar))
        expected.append(r.mean())
    assert detector(errors, bar) == pytest.approx(expected)


def test_a_shift_must_be_both_sure_and_large():
    assert shifted({"a": 500, "b": 500}, {"a": 90, "b": 10})
    assert not shifted({"a": 500, "b": 500}, {"a": 9, "b": 1})
    assert not shifted({"a": 50_000, "b": 50_000}, {"a": 53_000, "b": 47_000})


def test_outlier_kinds_take_turns_each_by_its_score():
    plain = {"flagged": False, "pattern": 1, "length": 100}
    odd = [
        {"failed_checks": ["a"]},
        {"failed_checks": ["a", "b"]},
        {"second_opinions": [(2, 2)]},
        {"quotes": 2, "missing_quotes": 1},
        {"pattern": 2},
        {"length": 9000},
        {"failed_checks": ["a", "b", "c"], "flagged": True},
    ]
    calls = [Features(key, **plain | change) for key, change in enumerate(odd + [{}] * 100)]
    assert [(found.key, found.kind) for found in most_suspect(calls, 6)] == [
        (1, "failed_check"),
        (2, "contradicted"),
        (3, "missing_quote"),
        (4, "rare_score"),
        (5, "unusual_length"),
        (0, "failed_check"),
    ]

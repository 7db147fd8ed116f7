"""Short runs of the published measures. The full runs, which are the ones quoted, are in docs/measurements.md."""

import re
from pathlib import Path

import numpy as np
import pytest

from benchmarks import published, statistics

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def measured(measure, runs):
    return {result.measure: result for result in measure(runs, np.random.default_rng(1))}


def test_the_gate_holds_its_risk_where_the_usual_rules_do_not():
    results = measured(statistics.false_certification, 1500)
    assert results["False certification: a re-read Wilson bound instead"].value > 0.25
    assert results["False certification: 100 labels and the estimate instead"].value > 0.45
    assert results["False certification: groups of 20, correlation 0.2, under method 1"].value > 0.06
    assert [name for name, result in results.items() if not result.met] == []


@pytest.mark.parametrize(
    ("measure", "runs"),
    [
        (statistics.labels_needed, 500),
        (statistics.slips, 500),
        (statistics.group_warnings, 100),
        (statistics.forecast_coverage, 150),
        (statistics.monitoring, 200),
        (statistics.carry_over, 1500),
    ],
)
def test_the_other_targets_are_met(measure, runs):
    results = measured(measure, runs)
    assert results
    assert [result.row for result in results.values() if not result.met] == []


@pytest.mark.skipif(not DATA.exists(), reason="the published tables are not beside this checkout")
def test_the_published_judges_come_out_as_their_tables_say(db):
    *judges, everything = list(published.measure(DATA))[:8]
    expected = [
        ("407 flagged, 336/466 caught, 71/953 falsely rejected", 1.58, 0.99),
        ("323 flagged, 273/466 caught, 50/953 falsely rejected", 1.85, 0),
        ("281 flagged, 241/466 caught, 40/953 falsely rejected", 1.80, 0),
        ("344 flagged, 238/466 caught, 106/953 falsely rejected", 2.35, 0),
        ("25 flagged, 21/466 caught, 4/953 falsely rejected", 1.43, 0),
        ("719 flagged, 582/674 caught, 137/815 falsely rejected", 2.28, 0.99),
        ("730 flagged, 581/674 caught, 149/815 falsely rejected", 2.25, 0.92),
    ]
    for result, (counts, design_effect, passes) in zip(judges, expected, strict=True):
        assert result.detail.startswith(counts)
        assert float(re.search(r"design effect ([\d.]+)", result.detail)[1]) == pytest.approx(design_effect, abs=0.015)
        under_method_one = re.search(r"Method 1:.*passed in (\d+)%", result.detail)
        assert (int(under_method_one[1]) / 100 if under_method_one else 0) == pytest.approx(passes, abs=0.04)
        assert result.value > 0.8 if passes else result.value < 0.04
    assert judges[4].detail.endswith("saturated")
    assert everything.value >= 1.5

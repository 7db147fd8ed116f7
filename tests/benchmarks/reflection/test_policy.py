from itertools import product
from statistics import fmean

import pytest

from benchmarks.reflection import policy
from benchmarks.reflection.policy import Desk, Job


@pytest.mark.parametrize("area", [0.5, 0.8])
def test_confidence_knows_only_as_much_as_is_stated(area):
    jobs = [Job(number, 1, Desk(0.05), area) for number in range(600)]
    valid, invalid = [job.confidence(True, area) for job in jobs[:300]], [j.confidence(False, area) for j in jobs[300:]]
    assert fmean(good > bad for good, bad in product(valid, invalid)) == pytest.approx(area, abs=0.05)


def test_a_short_log_earns_no_skipping_and_the_table_says_so(monkeypatch):
    monkeypatch.setattr(policy, "CASES", {policy.LIVE[0]: (policy.LIVE[1],)})
    row, _, live = policy.table(50, seed=1).splitlines()[2:]
    assert row.endswith("| 100% | missed |")
    assert live.endswith("at 100% of its judge calls.")

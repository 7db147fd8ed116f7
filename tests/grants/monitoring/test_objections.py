from grants.monitoring.objections import objections_to
from judges.cells import find_cell
from judges.contracts.schema import Policy
from tests.grants.monitoring.support import DAY, label_owed, next_day
from tests.support.contracts import CELL, calls


def test_checks_object_when_they_are_overdue_and_under_the_bars_that_they_fail(api, clock):
    api.to_grant(policy={"monitor_per_day": 100})
    api.report(calls(9, start=1000, bad=True, flagged=False))
    next_day(api, clock)
    cell = find_cell(CELL)
    clock.shift(15 * DAY)
    assert objections_to(cell, Policy(min_catch=0.7)) == (True, None)
    label_owed(api)
    assert objections_to(cell, Policy(min_catch=0.5)) == (False, None)
    assert "now misses failures" in objections_to(cell, Policy(min_catch=0.7)).finding.detail

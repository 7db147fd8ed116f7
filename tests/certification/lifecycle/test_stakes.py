"""No job runs after the labels in these tests, so a grant that ends does so in the labels' own transaction."""

import pytest

from certification.models import LabelImport
from grants.status import grant_status
from tests.grants.monitoring.support import next_day
from tests.support.contracts import CELL, calls, contract
from tests.support.labels import import_file, labels_csv

OTHER = "other/refunds/policy/reply"


@pytest.fixture
def granted(api, clock):
    """A granted cell, and another that asks the same question of its surface."""
    api.to_grant(policy={"min_catch": 0.7, "max_false_rejection": 0.2, "monitor_per_day": 100})
    api.apply(contract(judge="other"))


def wrongly_flagged(api, count):
    """Report calls to both cells. Return those of the granted one."""
    api.report(calls(count, start=1000, bad=False, flagged=True, cell=OTHER))
    api.report(reported := calls(count, start=1000, bad=False, flagged=True))
    return reported


@pytest.mark.parametrize(("dry_run", "reason"), [(False, "monitoring"), (True, "granted")])
def test_labels_that_are_imported_for_one_cell_end_anothers_grant(api, clock, granted, dry_run, reason):
    reported = wrongly_flagged(api, 12)
    next_day(api, clock)
    import_file(api, labels_csv(reported), reviewer="rev", cell=OTHER, dry_run=dry_run)
    assert grant_status(CELL).reason == reason


def test_answers_for_one_cell_end_anothers_grant(api, clock, granted):
    wrongly_flagged(api, 120)
    api.report(calls(60, start=3000, cell=OTHER))
    next_day(api, clock)
    api.approve(OTHER)
    assert grant_status(CELL).granted
    api.review(OTHER, limit=40)
    assert grant_status(CELL).reason == "monitoring"


def test_attesting_held_labels_ends_the_grant_that_they_fail(api, clock, granted):
    api.report(reported := calls(200, start=1000, flagged=True))
    api.report(calls(200, start=1000, cell=OTHER) + calls(200, start=5000))
    next_day(api, clock)
    assert import_file(api, labels_csv(reported), reviewer="rev").held == 200  # They repeat the other judge.
    api.wait()
    assert grant_status(CELL).granted
    api.ok("lead", f"/cells/{OTHER}/attestation", {"imports": [LabelImport.objects.get().pk]})
    assert grant_status(CELL).reason == "monitoring"

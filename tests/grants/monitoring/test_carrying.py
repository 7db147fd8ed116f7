"""Carried detectors must say what reading every check would."""

import numpy as np
import pytest

from certification.models import SpotCheck
from certification.stats.detection import detector, log_states, readings_of
from grants.models import Grant, latest_grant
from grants.monitoring import carrying
from grants.monitoring.detectors import detectors, policies_by_judge, random_checks, signed_policy
from grants.monitoring.rounds import monitor
from grants.status import grant_status
from judges.cells import find_cell
from tests.grants.monitoring.support import DAY, label_owed, next_day, retries
from tests.support.contracts import CELL, calls, contract
from tests.support.labels import import_file, labels_csv


@pytest.fixture
def missed(api, clock):
    """Give the oldest checks: five misses, two short of a cut. Later ones feed only the other detectors."""
    api.to_grant(policy={"min_catch": 0.7, "max_false_rejection": 0.2, "monitor_per_day": 100})
    misses = calls(5, start=1000, bad=True, flagged=False)
    for day in (
        misses + retries(3, 1100, bad=False),
        calls(29, start=2000, bad=False),
        calls(29, start=3000, bad=False),
    ):
        api.report(day)
        next_day(api, clock)
        label_owed(api)
    next_day(api, clock)
    monitor(find_cell(CELL).pk)
    assert Grant.objects.get().carried["finished"] == 8 + 29 + 29 - carrying.RECENT
    return misses


def readings():
    """Return the detectors' readings as carried, and from every check."""
    grant = latest_grant(cell := find_cell(CELL))
    whole = detectors(random_checks(cell), signed_policy(cell), grant.identity.dimensions, policies_by_judge(cell))
    return [one.reading for one in carrying.present_detectors(grant)], pytest.approx([one.reading for one in whole])


def checks_read():
    return sum(len(one.errors) for one in carrying.present_detectors(latest_grant(find_cell(CELL))))


def test_a_detector_goes_on_from_its_state_as_if_it_had_never_stopped():
    rng = np.random.default_rng(1)
    errors, bars = rng.random(300) < 0.3, rng.choice([0.2, 0.3], 300)
    state = log_states(errors[:200], bars[:200])[-1]
    assert readings_of(log_states(errors[200:], bars[200:], state)) == pytest.approx(detector(errors, bars)[200:])


def test_only_the_latest_checks_are_read_and_the_readings_are_the_same(missed):
    carried, whole = readings()
    assert (carried, checks_read()) == (whole, carrying.RECENT)
    assert min(carried) > 0


def test_errors_that_were_carried_add_to_new_ones_and_are_among_the_examples(api, clock, missed):
    api.report(more := calls(2, start=5000, bad=True, flagged=False))
    next_day(api, clock)
    import_file(api, labels_csv(more))
    assert (grant_status(CELL).reason, len(Grant.objects.get().examples)) == ("monitoring", 7)


def test_old_checks_that_are_settled_against_the_judge_count_before_any_job_has_run(api, missed):
    import_file(api, labels_csv(calls(2, start=2000, bad=False), lambda _: "fail"))
    carried = SpotCheck.objects.filter(id__lte=Grant.objects.get().carried["through"])
    assert carried.filter(done=False).count() == 2
    for dispute in api.ok("lead", "/disputes")["results"]:
        api.ok("lead", f"/disputes/{dispute['id']}", {"label": "fail"})
    assert grant_status(CELL).reason == "monitoring"


def test_an_old_miss_that_is_overturned_is_taken_back_and_the_job_carries_them_again(api, missed):
    before, _ = readings()
    import_file(api, labels_csv(missed[:1], lambda _: "pass"))
    [dispute] = api.ok("lead", "/disputes")["results"]
    api.ok("lead", f"/disputes/{dispute['id']}", {"label": "pass"})
    after, whole = readings()
    assert (after, checks_read()) == (whole, 66)
    assert after[0] < before[0]
    api.wait()
    assert (readings()[0], checks_read()) == (whole, carrying.RECENT)


def test_nothing_is_carried_past_a_cut(api, missed):
    api.ok("lead", f"/cells/{CELL}/restart", {"note": "Afresh."})
    assert readings()[0] == [0, 0, 0]


def test_labels_that_take_the_place_of_held_ones_on_old_checks_are_weighed_at_once(api, clock, missed):
    api.apply(contract(judge="other"))
    day = calls(8, start=5000, bad=True, flagged=False) + calls(17, start=5100, bad=False)
    day += calls(2, start=5200, bad=False, flagged=True)
    for reported in (day, calls(29, start=6000, bad=False), calls(29, start=7000, bad=False), calls(1, start=8000)):
        api.report(reported)
        next_day(api, clock)
        if reported is day:
            assert import_file(api, labels_csv(day, lambda _: "pass")).held == 0
        label_owed(api)
    assert Grant.objects.get().carried["finished"] > 66 + len(day)
    # A judge that passes everything reports late, and that file turns out to repeat it.
    api.report([one | {"cell": "other/refunds/policy/reply", "scores": {"ok": True}} for one in day])
    import_file(api, labels_csv(day), reviewer="rev")
    assert grant_status(CELL).reason == "monitoring"


def test_a_finding_that_no_label_set_off_is_acted_on_by_the_next_days_job(api, clock, missed):
    passed = SpotCheck.objects.filter(kind="draft").order_by("id")[5:20]
    SpotCheck.objects.filter(pk__in=list(passed.values_list("pk", flat=True))).update(flagged=["ok"])
    clock.shift(DAY)
    monitor(find_cell(CELL).pk)
    assert "now rejects good responses" in Grant.objects.get().detail

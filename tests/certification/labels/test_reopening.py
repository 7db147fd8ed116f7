from datetime import timedelta

import pytest

from certification.labels.spot_checks import owed_checks
from certification.models import SpotCheck
from grants.monitoring.neglect import debt_of
from grants.status import grant_status, latest_grants
from judges.cells import find_cell
from tests.grants.monitoring.support import label_owed, next_day, retries
from tests.support.contracts import CELL, OK, TONE, call, calls, contract, truth
from tests.support.labels import import_file, labels_csv, verdict

OTHER, THIRD = "other/wide/policy/reply", "third/wide/policy/reply"
PAST_THE_DEADLINE = timedelta(days=15)


@pytest.fixture(autouse=True)
def _granted(api, clock):
    api.to_grant(policy={"min_catch": 0.7, "max_false_rejection": 0.2, "monitor_per_day": 100})


def ask_also_about_tone(api, judge):
    wide = contract(judge=judge, dimensions=(OK, TONE), rubric="wide")
    wide["rubrics"][0]["name"] = "wide"
    api.apply(wide)


def open_disputes(api):
    return api.ok("lead", "/disputes")["results"]


@pytest.mark.parametrize("label", ["invented", "pass"])
def test_an_old_check_that_is_reopened_has_its_fourteen_days_again(api, clock, label):
    api.report(failing := [call(1000, bad=True)])
    next_day(api, clock)
    label_owed(api)
    drawn_from = SpotCheck.objects.get().due_from
    clock.shift(PAST_THE_DEADLINE)
    result = import_file(api, labels_csv(failing, lambda _: label))
    assert (result.disputed, result.opened, grant_status(CELL).reason) == (1, 1, "granted")
    assert SpotCheck.objects.get().due_from == drawn_from  # Bridges and outcomes date the check by it.
    assert latest_grants([CELL])[CELL].debt == debt_of(find_cell(CELL))
    clock.shift(PAST_THE_DEADLINE)
    assert grant_status(CELL).reason == "monitoring_overdue"


def test_an_invention_that_is_claimed_after_a_settlement_goes_to_an_approver(api, clock):
    api.report(retry := retries(1, 1000))
    next_day(api, clock)
    api.review(label=lambda _: "unsure")
    api.ok("lead", f"/disputes/{open_disputes(api)[0]['id']}", {"label": "fail"})
    import_file(api, labels_csv(retry, lambda _: "invented"))
    api.ok("lead", f"/disputes/{open_disputes(api)[0]['id']}", {"label": "invented"})
    assert grant_status(CELL).reason == "monitoring"


def test_a_ruling_counts_at_once_on_a_check_that_closed_as_its_dispute_opened(api, clock):
    api.report(retries(1, 1000))
    next_day(api, clock)
    api.review(label=lambda _: "invented")
    SpotCheck.objects.update(done=True)
    api.ok("lead", f"/disputes/{open_disputes(api)[0]['id']}", {"label": "invented"})
    assert grant_status(CELL).reason == "monitoring"


def test_a_dispute_on_a_question_that_a_check_does_not_ask_leaves_it_done(api, clock):
    ask_also_about_tone(api, "other")
    api.report([made := call(1000), made | {"cell": OTHER, "scores": {"ok": True, "tone": "pass"}}])
    next_day(api, clock)
    label_owed(api)
    assert import_file(api, f"id,tone\n{made['id']},unsure\n", cell=OTHER).opened == 1
    assert SpotCheck.objects.values_list("done", "reopened_at").get() == (True, None)


def test_old_checks_whose_labels_are_held_and_reinstated_suspend_nothing(api, clock):
    def with_tone(made, cell):
        return [one | {"cell": cell, "scores": one["scores"] | {"tone": verdict(one)}} for one in made]

    for judge in ("other", "third"):
        ask_also_about_tone(api, judge)
    rest = calls(20, start=1003, bad=True) + calls(37, start=1023, bad=False)
    api.report(calls(3, start=1000, bad=False) + rest)
    next_day(api, clock)
    # Two raters copy a judge that has not reported yet. They alone answer on `ok`, and outvote a person on `tone`.
    copied = with_tone(calls(3, start=1000, bad=False, flagged=True) + rest, OTHER)
    rows = "".join(f"{one['id']},{f'{verdict(one)},' * 4}{truth(one)}\n" for one in copied)
    columns = ("ok@rater-a", "ok@rater-b", "tone@rater-a", "tone@rater-b", "tone@rater-c")
    maps = {f"labels.{field}": column for field, column in zip(columns, "abcde", strict=True)}
    api.report([one | {"cell": THIRD, "scores": {"ok": True, "tone": "pass"}} for one in copied])
    import_file(api, f"id,a,b,c,d,e\n{rows}", cell=THIRD, reviewer=None, maps=maps, add_reviewers=True, majority=True)
    assert not owed_checks().exists()

    clock.shift(PAST_THE_DEADLINE)
    api.report(copied + with_tone(calls(60, start=3000), OTHER))
    api.approve(OTHER)
    api.wait()
    assert (set(SpotCheck.objects.values_list("done", flat=True)), grant_status(CELL).reason) == ({False}, "granted")

"""Drafts that a producer picked for judging are no evidence, and cannot stand in for a random share."""

from datetime import timedelta

import pytest
from django.utils import timezone

from certification.labels.spot_checks import owed_checks
from certification.models import FrameRow
from grants.monitoring import collapse, picking
from judges.models import Call
from tests.grants.monitoring.support import DAY, days_drawn, label_owed, metric, next_day, recorded, sent
from tests.support.contracts import CELL, call, calls

DOWN = {"error": "503 from the vendor", "scores": {}}
ACTIVE, UNSAMPLED = ("active", "granted"), ("suspended", "no_random_sample")


@pytest.fixture
def short_runs(monkeypatch):
    monkeypatch.setattr(picking, "MOST_PICKED", 10)


def picked(count, start, **fields):
    return calls(count, start=start, picked=True, **fields)


def standing(api):
    grant = api.grant()
    return grant["status"], grant["reason"]


def test_picked_drafts_cannot_certify_a_judge_that_is_right_only_about_them(api):
    api.apply()
    api.report(picked(400, 1000))
    assert (api.state(), api.status()["soak"]["n"]) == ("soaking", 0)
    api.report([call(n, flagged=n % 4 < 2) for n in range(120)])  # At random, it tosses a coin.
    api.approve()
    assert list(FrameRow.objects.values_list("call__use", flat=True)) == ["evidence"] * 120
    assert api.label_rows(120)["state"] in ("rejected", "inconclusive")


def test_a_response_that_was_picked_is_still_evidence_when_chance_takes_it(api):
    api.apply()
    marks = [True, False, True]
    api.report([call(1, id=f"call-{place}", picked=mark) for place, mark in enumerate(marks)])
    assert list(Call.objects.order_by("id").values_list("use", flat=True)) == ["picked", "evidence", "repeat"]
    [refused] = api.ok("bot", "/calls", {"calls": [call(1, id="call-0")]})["rejected"]
    assert refused["code"] == "conflict"


@pytest.mark.parametrize("mode", ["test", "replay"])
def test_the_mark_holds_in_any_mode(api, mode):
    api.apply()
    api.report(picked(1, 1, mode=mode) + picked(1, 2, mode=mode, retry_of="call-1"))
    assert set(Call.objects.values_list("use", flat=True)) == {"picked"}


def test_a_picked_draft_earns_a_retry_and_only_the_retry_is_spot_checked(granted, clock):
    assert granted.ok("bot", "/reflections", call(1001, picked=True))["action"] == "retry"
    granted.report(picked(50, 2000) + picked(1, 3000, retry_of="call-1001") + calls(2, start=4000))
    next_day(granted, clock)
    drawn = sorted((spot.kind, spot.call.given_id) for spot in owed_checks())
    assert drawn == [("draft", "call-4000"), ("draft", "call-4001"), ("retry", "call-3000")]


def test_picked_drafts_that_are_all_flagged_are_neither_a_collapse_nor_a_shift(granted, clock, monkeypatch):
    monkeypatch.setattr(collapse, "RECENT_CALLS", 100)
    granted.report(calls(100, start=1000) + picked(300, 2000, bad=True))
    next_day(granted, clock)
    assert (standing(granted), recorded("monitoring.drawn")[0]["notices"], days_drawn()[0][0]) == (ACTIVE, [], 3)


def test_picked_drafts_hide_no_errors_of_the_random_share(granted):
    mixed = ([*picked(9, 10 * n), call(n, **(DOWN if n % 2 else {}))] for n in range(1000, 1050))
    granted.report([one for some in mixed for one in some])
    assert standing(granted) == ("suspended", "judge_failing")


def test_errors_on_picked_drafts_excuse_no_error_of_the_random_share_as_an_outage(api):
    api.apply()
    api.report([*picked(25, 1000, **DOWN), call(1, **DOWN), call(2), *picked(25, 2000, **DOWN)])
    api.report([call(3, **DOWN)])
    assert api.status()["soak"]["unscored_share"] == pytest.approx(2 / 3)


def test_a_producer_that_marks_everything_is_suspended_until_a_random_draft_comes(outbox, granted, clock):
    granted.report(picked(499, 1000))
    assert standing(granted) == ACTIVE
    assert granted.ok("bot", "/reflections", call(2001, picked=True))["reason"] == "not_granted"
    assert standing(granted) == UNSAMPLED  # Before any job has run.
    assert "only drafts that they picked" in granted.status()["warnings"][0]
    auditor = granted.browser("aud")
    assert "a draft that it chose at random" in auditor.get(f"/cells/{CELL}").text
    assert "reported only picked drafts" in auditor.get("/history/as-of").text
    assert "no random share. The grant is suspended" in granted.browser("ops").get("/").text
    assert metric(granted, 'grants_suspended{reason="no_random_sample"}') == 1

    assert granted.ok("bot", "/reflections", call(2003))["action"] == "retry"
    assert [data["reason"] for data in sent("grant.suspended") + sent("grant.resumed")] == ["no_random_sample"] * 2
    history = auditor.get("/history").text
    assert ("only picked drafts" in history, "A random draft was reported" in history) == (True, True)
    assert (standing(granted), recorded("cell.cut")) == (ACTIVE, [])


def test_nothing_but_a_draft_that_can_be_spot_checked_lifts_it(granted, short_runs):
    granted.report(picked(10, 1000))
    old = (timezone.now() - 30 * DAY).isoformat()
    others = [{"retry_of": "call-1001"}, {"mode": "test"}, DOWN, {"at": old}]
    granted.report([call(1, id="again"), *(call(2000 + place, **other) for place, other in enumerate(others))])
    assert standing(granted) == UNSAMPLED


def test_a_week_of_picked_drafts_suspends_however_few_they_are(granted, clock):
    granted.report(picked(1, 1000))
    clock.shift(7 * DAY - timedelta(minutes=1))
    granted.report(picked(1, 1001))
    clock.shift(DAY)
    assert standing(granted) == ACTIVE  # A cell with no traffic owes nothing.
    assert granted.ok("bot", "/reflections", call(1003, picked=True))["action"] == "deliver"
    assert standing(granted) == UNSAMPLED


def test_late_picked_drafts_count_only_if_they_were_made_under_the_grant(granted, clock, short_runs):
    issued = timezone.now()
    clock.shift(timedelta(hours=3))
    granted.report(picked(10, 1000, at=(issued - DAY).isoformat()))
    assert standing(granted) == ACTIVE
    granted.report(picked(10, 2000, at=issued.isoformat()))
    assert standing(granted) == UNSAMPLED


def test_a_new_signature_does_not_forgive_it(granted, short_runs):
    granted.report(picked(10, 1000))
    granted.apply(reflection={"requested": True, "max_retries": 3})
    assert granted.sign().status_code == 200
    assert standing(granted) == UNSAMPLED


def test_gamed_retries_of_picked_drafts_still_revoke(granted, clock):
    for day in range(1, 8):
        start = 1000 * day
        gamed = [call(n + 100, bad=True, flagged=False, retry_of=f"call-{n}") for n in range(start, start + 20)]
        granted.report(picked(20, start, bad=True) + gamed + calls(1, start=start + 500))
        next_day(granted, clock)
        label_owed(granted)
        if not granted.grant()["granted"]:
            break
    assert standing(granted) == ("revoked", "monitoring")

"""Spot checks, and what they show, outlast everything but a cut."""

from importlib import import_module

import pytest
from django.apps import apps

from certification.labels.spot_checks import DRAFT, owed_checks, standing_checks, with_labels
from certification.models import SpotCheck
from grants.monitoring.detectors import detectors, random_checks
from grants.monitoring.objections import objections_to
from judges.cells import find_cell
from tests.grants.monitoring.support import DAY, kinds, next_day, recorded, retries
from tests.support.contracts import CELL, GRADE, OK, call, calls, contract

THREE_RETRIES = {"reflection": {"requested": True, "max_retries": 3}}
STRICT = {"min_catch": 0.7}
DRIFTED = {"bad": True, "flagged": False}


def misses():
    cell = find_cell(CELL)
    return [one.errors for one in detectors(random_checks(cell), cell.terms.policy) if one.kind == "misses"]


def causes_of_cuts():
    return [cut["cause"] for cut in recorded("cell.cut")]


def stray_call(api):
    api.report([call(9999, model="another")])


def settle(api, label):
    dispute = api.ok("lead", "/disputes")["results"][0]
    api.ok("lead", f"/disputes/{dispute['id']}", {"label": label})


@pytest.mark.usefixtures("method_one")
def test_misses_and_debt_stand_after_a_stray_call_and_both_approvals(granted, clock):
    granted.report(calls(8, start=1000, **DRIFTED))
    next_day(granted, clock)
    granted.review()
    granted.report(calls(10, start=2000, **DRIFTED))
    clock.shift(16 * DAY)
    assert granted.grant()["status"] == "suspended"

    stray_call(granted)
    granted.approve()
    granted.label_rows()
    assert granted.sign().status_code == 200
    assert (granted.grant()["reason"], misses(), owed_checks().count()) == ("monitoring_overdue", [[True] * 8], 10)
    assert kinds()[-2:] == ["grant.issued", "grant.suspended"]
    assert objections_to(find_cell(CELL), find_cell(CELL).terms.policy) == (True, None)

    assert len(granted.review()) < 10
    assert (granted.grant()["reason"], causes_of_cuts(), owed_checks().count()) == ("monitoring", ["monitoring"], 0)
    assert misses() == []


@pytest.mark.parametrize(
    "change",
    [
        lambda api: api.apply(**THREE_RETRIES),
        lambda api: api.apply(dimensions=[OK | {"question": "Is it correct?"}]),
        lambda api: api.apply(retired=True),
        stray_call,
    ],
    ids=["terms", "question", "retirement", "stray call"],
)
def test_an_invention_that_is_upheld_after_the_grant_has_gone_cuts_the_cell(granted, clock, change):
    granted.report(retries(1, 1000))
    next_day(granted, clock)
    granted.review(label=lambda response: "invented")
    change(granted)
    digest = granted.status()["evidence_digest"]
    assert causes_of_cuts() == []
    settle(granted, "invented")
    assert causes_of_cuts() == ["monitoring"]
    assert granted.sign(evidence_digest=digest).status_code == 409
    assert not granted.grant()["granted"]
    page = granted.browser("aud").get(f"/cells/{CELL}").text
    assert "A retry invented its data" in page
    assert "people said <b>invented</b>" in page


def test_an_upheld_invention_does_not_wait_for_a_dispute_on_another_question(api, clock):
    def graded(one):
        return one | {"scores": one["scores"] | {"grade": 5 if one["scores"]["ok"] else 1}}

    api.to_grant(list(map(graded, calls())), dimensions=[OK, GRADE])
    api.report(list(map(graded, retries(1, 1000))))
    next_day(api, clock)
    api.review(label=lambda response: "invented")
    assert len(api.ok("lead", "/disputes")["results"]) == 2
    settle(api, "invented")
    assert api.grant()["reason"] == "monitoring"


@pytest.mark.usefixtures("method_one")
def test_owed_checks_are_asked_with_their_own_judges_questions_and_can_cut_a_cell_that_is_soaking(granted, clock):
    granted.report(calls(10, start=1000, **DRIFTED))
    next_day(granted, clock)
    granted.report(calls(10, start=2000, **DRIFTED))
    granted.apply(dimensions=[OK | {"name": "sound", "question": "Is it sound?"}])
    next_day(granted, clock)
    assert granted.state() == "soaking"
    assert "20 spot checks waiting" in granted.browser("rev").get("/").text
    assert "20 spot checks left" in granted.browser("rev").get("/review").text
    assert "drawn under an earlier grant" in granted.browser("aud").get(f"/cells/{CELL}").text

    item = granted.ok("rev", "/reviews/next", {})
    assert [question["question"] for question in item["dimensions"]] == ["Is it right?"]
    assert granted.answer(item)["dimensions"]["ok"]["result"] == "overturned"
    assert 10 < len(granted.review()) < 19
    assert "misses failures on 'ok'" in recorded("cell.cut")[0]["detail"]


@pytest.mark.usefixtures("method_one")
def test_a_new_model_carries_on_from_the_readings_of_the_old(granted, clock):
    granted.report(calls(8, start=1000, **DRIFTED))
    next_day(granted, clock)
    granted.review()
    granted.to_grant(calls(start=3000, model="model-2"), model="model-2")
    granted.report(calls(10, start=4000, model="model-2", **DRIFTED))
    next_day(granted, clock)
    drafts = with_labels(standing_checks().filter(kind=DRAFT))
    assert [(check.identity.model, check.labels, check.spot.flagged) for check in drafts] == [
        *[("model-1", {"ok": "fail"}, [])] * 8,
        *[("model-2", {"ok": None}, [])] * 10,
    ]
    granted.review()
    assert granted.grant()["reason"] == "monitoring"


@pytest.mark.usefixtures("method_one")
def test_stricter_bars_cut_nothing_but_cannot_be_signed_against_the_checks(granted, clock):
    granted.report(calls(10, start=1000, **DRIFTED))
    next_day(granted, clock)
    granted.apply(policy=STRICT)
    granted.review()
    assert (causes_of_cuts(), granted.state()) == ([], "awaiting_confirmation")
    refusal = granted.sign()
    assert (refusal.status_code, refusal.json()["code"]) == (409, "spot_checks_object")
    assert "it passed 9 of the last 9" in refusal.json()["detail"]

    granted.apply(contract())
    assert granted.sign().status_code == 200
    assert granted.grant()["granted"]


def test_the_next_signature_draws_from_the_last_grant_but_not_from_the_time_between(granted, clock):
    granted.report(calls(3, start=1000))
    granted.apply(**THREE_RETRIES)
    granted.report(calls(5, start=2000))
    assert granted.sign().status_code == 200
    owed = ["call-1000", "call-1001", "call-1002"]
    assert sorted(owed_checks().values_list("call__given_id", flat=True)) == owed
    next_day(granted, clock)
    assert sorted(owed_checks().values_list("call__given_id", flat=True)) == owed


def test_a_late_call_that_was_made_under_a_revoked_grant_is_still_drawn(granted, clock):
    clock.shift(2 * DAY)
    granted.apply(**THREE_RETRIES)
    next_day(granted, clock)
    granted.report([call(1000, at="2026-03-03T12:00:00Z"), call(1001, at="2026-03-04T12:00:00Z")])
    next_day(granted, clock)
    assert list(owed_checks().values_list("call__given_id", flat=True)) == ["call-1000"]


def test_a_cut_voids_the_checks_and_the_days_that_were_owed(granted, clock):
    granted.report(calls(4, start=1000, **DRIFTED))
    next_day(granted, clock)
    granted.report(calls(4, start=2000))
    granted.ok("ops", f"/cells/{CELL}/revocation", {})
    clock.shift(20 * DAY)
    granted.to_grant(calls(start=3000))
    assert (granted.grant()["status"], granted.next_item(), standing_checks().count()) == ("active", None, 0)


def test_upgrading_voids_checks_from_before_a_cut_and_those_that_an_ended_candidacy_left_undone(granted, clock):
    def two_checks_with_one_done(start):
        granted.report(calls(2, start=start))
        next_day(granted, clock)
        SpotCheck.objects.filter(call__given_id=f"call-{start}").update(done=True)

    two_checks_with_one_done(1000)
    granted.ok("ops", f"/cells/{CELL}/restart", {})
    granted.to_grant(calls(start=200))
    two_checks_with_one_done(2000)
    granted.to_grant(calls(start=400, model="model-2"), model="model-2")
    granted.report(calls(1, start=3000, model="model-2"))
    next_day(granted, clock)
    SpotCheck.objects.update(void=False)

    import_module("certification.migrations.0005_spot_checks_of_cells").give_checks_to_cells(apps, None)
    assert sorted(standing_checks().values_list("call__given_id", flat=True)) == ["call-2000", "call-3000"]

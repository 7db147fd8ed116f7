"""A grant under method 1 keeps its rules until an approver moves it."""

import pytest

from grants.models import Grant
from tests.grants.monitoring.support import days_drawn, label_owed, next_day, recorded, retries
from tests.support.contracts import CELL, calls

ROUTE = f"/cells/{CELL}/monitoring"
MISSED = {"bad": True, "flagged": False}


@pytest.fixture
def old(api, clock, method_one):
    api.to_grant()
    method_one()
    return api


def check_a_day(api, clock, traffic):
    api.report(traffic)
    next_day(api, clock)
    label_owed(api)


def test_moving_says_what_changes_is_recorded_once_and_slows_the_next_draw(old, clock):
    check_a_day(old, clock, calls(25, start=1000) + retries(40, 1500))
    before = old.ok("aud", ROUTE)
    assert (before["method"], before["drafts_a_day"], before["move"]["warnings"]) == (1, 10, [])
    assert before["move"]["changes"][:3] == [
        "A quiet week has 37 spot checks, where it had 154.",
        "A notice, for 7 days, or a raised detector brings up to 30 first drafts and 20 retries a day.",
        "A detector of misses revokes at 1,000, not 10,000.",
    ]
    replies = [old.ok("lead", ROUTE, {"method": 2, "note": "Less work."}) for _ in range(2)]
    assert (
        replies[0]
        == replies[1]
        == before | {"method": 2, "drafts_a_day": 3, "retries_a_day": 2, "suspects_a_week": 2, "move": None}
    )
    assert recorded("monitoring.moved") == [
        {"grant": Grant.objects.get().pk, "before": 1, "method": 2, "note": "Less work."}
    ]
    assert "from method 1 to method 2. Less work." in old.browser("aud").get("/history").text
    check_a_day(old, clock, calls(25, start=2000) + retries(40, 2500))
    assert days_drawn() == [(10, 10, 2), (3, 2, 0)]


def test_the_page_offers_the_move_to_approvers_and_takes_it_twice(old):
    assert "An approver can move it" in old.browser("aud").get(f"/cells/{CELL}").text
    browser = old.browser("lead")
    assert "A quiet week has 37 spot checks" in browser.get(f"/cells/{CELL}").text
    pages = [browser.post(f"/cells/{CELL}/move", {"method": 2}, follow=True).text for _ in range(2)]
    assert ("is now monitored" in pages[0], "is already monitored" in pages[1]) == (True, True)
    assert ("Move this grant" in pages[0], len(recorded("monitoring.moved"))) == (False, 1)


def test_a_reading_over_the_new_threshold_is_warned_of_and_cuts_only_on_a_new_check(old, clock):
    check_a_day(old, clock, calls(10, start=1000, **MISSED))
    check_a_day(old, clock, calls(2, start=2000, **MISSED))
    over, quick = old.ok("lead", ROUTE)["move"]["warnings"]
    assert "would revoke at 1,000. Moving cuts nothing" in over
    assert quick == "It would not start quiet, but at 30 first drafts and 2 retries a day."

    old.ok("lead", ROUTE, {"method": 2})
    check_a_day(old, clock, calls(3, start=3000, bad=False))
    assert old.grant()["granted"]
    check_a_day(old, clock, calls(1, start=4000, **MISSED))
    assert old.grant()["reason"] == "monitoring"


@pytest.mark.parametrize("moved", [False, True])
def test_signing_new_terms_neither_moves_a_grant_nor_moves_it_back(old, moved):
    if moved:
        old.ok("lead", ROUTE, {"method": 2})
    old.apply(reflection={"requested": True, "max_retries": 3})
    assert old.send("lead", ROUTE, {"method": 2}).json()["code"] == "not_granted"
    assert old.sign().status_code == 200
    assert old.ok("lead", ROUTE)["method"] == (2 if moved else 1)


def test_a_grant_cannot_move_back_or_to_a_method_that_does_not_exist(granted):
    codes = [granted.send("lead", ROUTE, {"method": method}).json()["code"] for method in (1, 3)]
    assert (codes, recorded("monitoring.moved")) == (["older_method", "unknown_method"], [])


def test_whoever_wrote_the_contract_cannot_move_its_grant_under_the_two_person_rule(old, settings):
    settings.TWO_PERSON = True
    ops = old.user("ops")
    ops.roles = ["operator", "approver"]
    ops.save()
    assert old.send("ops", f"/cells/{CELL}/monitoring", {"method": 2}).json()["code"] == "two_person"
    assert Grant.objects.get().method_number == 1

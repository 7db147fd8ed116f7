"""A slip can always be dealt with, and never in the judge's favour by someone who has seen the verdict."""

import re

import pytest

from certification.labels.spot_checks import owed_checks
from certification.models import Label
from core.accounts.users import deactivate
from grants.monitoring.detectors import detectors, random_checks
from judges.cells import find_cell
from tests.certification.review.test_disputes import OPPOSITE, disputes, errors, settle
from tests.grants.monitoring.support import DAY, next_day, recorded, retries
from tests.support.contracts import CELL, calls, truth
from tests.support.pages import send


def leave_alone(api):
    """Leave `both` as the only approver. `lead` becomes an auditor, so that the driver can still read statuses."""
    api.user("both")
    lead = api.user("lead")
    lead.roles = ["auditor"]
    lead.save()


def answer_in_turn(api, *labels, bad, user="both"):
    """Answer rightly until a good or a bad response comes, and give that one these labels, one after another."""
    while (truth((item := api.next_item(user))["response"]) == "fail") != bad:
        api.answer(item, user=user)
    for label in labels:
        api.answer(item, label, user)
    return item


def open_to_both(api):
    return [one["settle_as"] for one in disputes(api, "both")]


@pytest.mark.parametrize(
    ("bad", "labels", "rulings"),
    [(True, ["pass", "fail"], ["pass"]), (False, ["fail", "pass"], ["fail", "invented"])],
)
def test_a_lone_approver_can_close_a_slip_only_as_the_judges_error(api, bad, labels, rulings):
    api.to_review()
    leave_alone(api)
    answer_in_turn(api, *labels, bad=bad)
    [dispute] = disputes(api, "both")
    assert (dispute["can_settle"], dispute["settle_as"]) == (True, [*rulings, "judge_error"])
    assert settle(api, dispute, labels[-1], "both").json()["code"] == "saw_verdict"
    assert "Close as the judge" in api.browser("both").get("/disputes").text

    assert settle(api, dispute, "judge_error", "both").status_code == 200
    status = api.status()
    assert (errors(status), status["disputes"], disputes(api, "both")) == (1, 0, [])
    assert api.label_rows()["state"] == "awaiting_confirmation"
    assert api.sign(user="both").status_code == 200
    assert errors(api.status()) == 1


def test_nobody_sighted_settles_while_a_blind_approver_is_at_hand_and_a_blind_one_must_rule(api):
    api.to_review()
    answer_in_turn(api, "fail", "pass", bad=True)
    [dispute] = disputes(api, "both")
    for label in ("pass", "judge_error"):
        assert settle(api, dispute, label, "both").json()["code"] == "saw_verdict"
    assert settle(api, dispute, "judge_error").json()["code"] == "invalid_label"
    deactivate(api.user("lead"), actor="test")
    assert open_to_both(api) == [["pass", "judge_error"]]


def test_a_lone_approvers_correction_against_the_judge_counts_at_once_and_cannot_be_taken_back(api):
    api.to_review()
    leave_alone(api)
    item = answer_in_turn(api, "pass", "fail", bad=False)
    assert (errors(api.status()), disputes(api, "both")) == (1, [])
    api.answer(item, "pass", "both")
    assert (errors(api.status()), open_to_both(api)) == (1, [["fail", "invented", "judge_error"]])


def test_where_two_judges_differ_no_label_is_against_both(api):
    api.to_review()
    api.apply(judge="other")
    api.report(calls(cell="other/refunds/policy/reply", flagged=True))
    leave_alone(api)
    answer_in_turn(api, "pass", "fail", bad=False)
    assert open_to_both(api) == [["judge_error"]]


def test_an_approver_who_settled_blind_is_sighted_when_they_correct_it_later(api):
    api.to_review()
    item = answer_in_turn(api, "unsure", bad=True)
    settle(api, disputes(api)[0], "pass", "both")  # From here on, the cell's pages show the verdict.
    api.answer(item, "fail", "both")
    assert open_to_both(api) == [[]]


def test_closing_a_dispute_counts_against_a_signed_pass_and_says_what_it_cost(api):
    api.to_review(calls(300), policy={"min_catch": 0.85})
    item = answer_in_turn(api, "fail", bad=True)
    api.label_rows()
    api.review()
    api.sign()
    leave_alone(api)
    api.answer(item, "unsure", "both")
    [dispute] = disputes(api, "both")
    assert api.grant()["granted"]
    assert "any grant is revoked at once" in dispute["warnings"][0]
    assert settle(api, dispute, "judge_error", "both").json()["decertified"] == [CELL]
    assert api.grant()["reason"] == "evidence_changed"


def test_closing_a_dispute_does_not_lift_a_rejection(api):
    api.to_review()
    item = answer_in_turn(api, "pass", bad=True)
    assert api.label_rows(label=lambda response: OPPOSITE[truth(response)])["state"] == "rejected"
    leave_alone(api)
    before = api.status()["dimensions"]
    api.answer(item, "fail", "both")
    settle(api, disputes(api, "both")[0], "judge_error", "both")
    assert (api.state(), api.status()["dimensions"]) == ("rejected", before)


def test_a_closed_dispute_does_not_keep_a_spent_review_waiting(api):
    api.to_review(policy={"min_catch": 0.97, "max_labels": 60})
    leave_alone(api)
    answer_in_turn(api, "pass", "fail", bad=True)
    assert "must settle 1 dispute" in api.label_rows(60)["next_step"]
    settle(api, disputes(api, "both")[0], "judge_error", "both")
    assert api.state() == "inconclusive"


def test_closing_a_spot_check_lifts_the_suspension_and_feeds_the_detector(api, clock):
    api.to_grant()
    api.report(calls(1, start=1001))
    next_day(api, clock)
    leave_alone(api)
    answer_in_turn(api, "pass", "fail", bad=True)
    clock.shift(16 * DAY)
    assert api.grant()["status"] == "suspended"
    settle(api, disputes(api, "both")[0], "judge_error", "both")
    assert (api.grant()["status"], owed_checks().count()) == ("active", 0)
    cell = find_cell(CELL)
    assert [error for one in detectors(random_checks(cell), cell.terms.policy) for error in one.errors] == [True]


def test_a_correction_to_invented_on_a_retry_can_only_be_upheld_with_a_word_before_and_after(api, clock):
    api.to_grant()
    api.report(retries(1, 1000))
    next_day(api, clock)
    leave_alone(api)
    answer_in_turn(api, "fail", "invented", bad=False)
    [dispute], page = disputes(api, "both"), api.browser("both")
    assert (dispute["settle_as"], api.grant()["granted"]) == (["invented"], True)
    assert "settling it as invented revokes any grant at once" in page.get("/disputes").text
    assert re.search(rf"If {CELL} starts again, 5\d labels stop counting", page.get("/disputes").text)
    after = send(page, page.get("/disputes"), label="invented").text
    assert f"{CELL} has lost its certificate, and any grant is revoked. {CELL} starts again" in after
    assert re.search(rf"{CELL} has lost 5\d labels", after)
    assert api.grant()["reason"] == "monitoring"


def test_a_correction_from_invented_to_fail_goes_to_an_approver_or_is_taken_from_a_lone_one(api):
    api.to_review()
    answer_in_turn(api, "invented", "fail", bad=True, user="rev")
    [dispute] = disputes(api)
    assert dispute["cause"] == "correction"
    settle(api, dispute, "fail")

    leave_alone(api)
    answer_in_turn(api, "invented", "fail", bad=True)
    last = Label.objects.latest("id")
    assert (last.value, last.source, disputes(api, "both")) == ("fail", "settlement", [])


def test_a_note_that_comes_with_a_repeated_answer_is_recorded_once_and_adds_no_label(api):
    api.to_review()
    path = f"/reviews/{api.next_item()['id']}"
    for note in ("First.", "First.", "Second.", "Second.", None):
        api.ok("rev", path, {"labels": {"ok": "pass"}, "note": note})
    assert [one["note"] for one in recorded("label.noted")] == ["Second."]
    assert Label.objects.get().note == "First."

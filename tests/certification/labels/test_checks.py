import re
from datetime import timedelta

import pytest

from certification.models import SpotCheck
from core.accounts.users import deactivate
from tests.support.contracts import CELL, call, calls, truth


def to_checked_review(api, *reviewers, traffic=None):
    for name in reviewers:
        api.token(name)
    api.apply()
    api.report(traffic or calls())
    api.approve(check_failures=True)


def disputes(api):
    return api.ok("lead", "/disputes")["results"]


def settle_truthfully(api, user="lead"):
    for dispute in disputes(api):
        api.ok(user, f"/disputes/{dispute['id']}", {"label": truth(dispute["response"])})


def test_no_pass_is_final_until_a_second_reviewer_has_seen_every_failure(api):
    to_checked_review(api, "rev", "rev2", traffic=[call(n, flagged=n % 2 == 1 and n % 10 != 1) for n in range(120)])
    api.review()
    status = api.status()
    failures = status["dimensions"]["ok"]["catch"]
    assert (status["state"], status["outcome"], status["unchecked"]) == ("reviewing", "open", failures["n"])
    assert failures["k"] < failures["n"], "misses must be checked too"
    assert (api.sign().status_code, disputes(api)) == (409, [])

    checked = api.review(user="rev2")
    assert sum(truth(item["response"]) == "fail" for item in checked) == failures["n"]
    certificate = api.sign().json()
    assert (certificate["method"], certificate["check_failures"]) == (2, True)
    assert (certificate["labels"]["checked"], certificate["labels"]["overturned"]) == (len(checked), 0)


@pytest.mark.long
def test_slips_reject_nobody_and_are_overturned(api):
    to_checked_review(api, "rev", "rev2", traffic=[call(n, bad=n % 4 == 1) for n in range(200)])
    api.review(label=lambda response: "fail", limit=60)
    assert api.state() == "reviewing"
    for _ in range(3):
        api.review(user="rev2")
        settle_truthfully(api)
        api.review()
    assert api.sign().json()["labels"]["overturned"] > 25


@pytest.mark.parametrize("second", ["never there", "only imported under", "deactivated"])
def test_an_approver_checks_when_no_second_reviewer_is_left(api, second):
    if second == "only imported under":
        api.user("rev2")
    to_checked_review(api, "rev", *["rev2"] * (second == "deactivated"))
    api.review()
    if second == "deactivated":
        deactivate(api.user("rev2"), actor="ops")
    waiting = api.status()["unchecked"]
    assert [dispute["cause"] for dispute in disputes(api)] == ["check"] * waiting != []
    settle_truthfully(api)
    assert api.state() == "awaiting_confirmation"


def test_a_reviewer_who_joins_later_takes_the_checks_off_the_approver(api):
    to_checked_review(api, "rev")
    api.review()
    api.review(user="rev2")
    assert (disputes(api), api.state()) == ([], "awaiting_confirmation")


def test_one_person_with_both_roles_stays_blind_and_can_finish(api):
    to_checked_review(api, "both")
    while item := api.next_item("both"):
        assert api.answer(item, user="both")["withheld"] == (truth(item["response"]) == "fail")
    settle_truthfully(api, "both")
    assert api.state() == "awaiting_confirmation"


def test_the_verdict_on_an_unchecked_failure_is_hidden_from_whoever_may_check_it(api):
    to_checked_review(api, "rev", "rev2")
    api.review(limit=20)
    page = f"/cells/{CELL}/examples?dimension=ok&kind=caught"
    assert ["bad reply" in api.browser(user).get(page).text for user in ("aud", "lead", "both")] == [True, False, False]


@pytest.mark.parametrize(("reviewers", "ticked"), [(["rev"], False), (["rev", "rev2"], True)])
def test_the_page_ticks_it_where_there_are_two_reviewers_and_rest_does_not(api, reviewers, ticked):
    for name in reviewers:
        api.token(name)
    api.apply()
    api.report(calls())
    api.wait()
    page = api.browser("lead").get(f"/cells/{CELL}/soak-approval").text
    assert bool(re.search(r'<input[^>]* name="check_failures"[^>]* checked', page)) == ticked
    assert not api.approve()["check_failures"]


@pytest.mark.long
@pytest.mark.parametrize("second", ["rev2", "lead"])
@pytest.mark.usefixtures("method_one")
def test_slips_on_spot_checks_are_checked_before_they_can_revoke(api, clock, second):
    to_checked_review(api, "rev", *{second} - {"lead"})
    for _ in range(2):
        api.review()
        api.review(user="rev2") if second == "rev2" else settle_truthfully(api)
    assert api.sign().status_code == 200
    for day in (1, 2):
        api.report([call(n, bad=False) for n in range(1000 * day, 1000 * day + 12)])
        clock.shift(timedelta(days=1))
        api.wait()
    assert len(api.review(label=lambda response: "fail")) == 24
    assert (api.grant()["granted"], SpotCheck.objects.filter(done=True).count()) == (True, 0)
    if second == "rev2":
        assert len(api.review(user="rev2")) == 24
    settle_truthfully(api)
    assert (api.grant()["granted"], SpotCheck.objects.filter(done=True).count()) == (True, 24)

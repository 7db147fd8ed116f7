import json
from datetime import timedelta

import pytest

from certification.evidence.dossier import Dossier
from certification.models import Candidacy, Label
from certification.review.offers import offers
from tests.support.contracts import CELL, calls, truth


@pytest.fixture
def reviewing(api):
    api.to_review()
    return api


def test_an_item_is_blind_until_it_is_saved(reviewing):
    item = reviewing.next_item()
    assert set(item) == {"id", "cell", "expires_at", "response", "dimensions"}
    assert set(item["response"]) == {"input", "context", "output", "grounding", "url"}
    assert "critique" not in json.dumps(item)
    reveal = reviewing.answer(item)
    assert (reveal["dimensions"]["ok"]["result"], reveal["critique"][:8]) == ("confirmed", "critique")
    item = reviewing.next_item()
    wrong = "pass" if truth(item["response"]) == "fail" else "invented"
    assert reviewing.answer(item, wrong)["dimensions"]["ok"]["result"] == "overturned"


def test_a_lease_is_one_reviewers_and_asking_again_gives_the_same_item(reviewing):
    first, second = reviewing.next_item(), reviewing.next_item("rev2")
    assert first["response"] != second["response"]
    assert reviewing.next_item()["id"] == first["id"]
    assert reviewing.send("rev2", f"/reviews/{first['id']}", {"labels": {"ok": "pass"}}).status_code == 404


def test_a_late_answer_is_kept_unless_the_item_was_given_out_again(reviewing, clock):
    first, second = reviewing.next_item(), reviewing.next_item("rev2")
    clock.shift(timedelta(minutes=16))
    taken = reviewing.next_item("both")
    assert taken["response"] == first["response"]
    assert reviewing.send("rev", f"/reviews/{first['id']}", {"labels": {"ok": "pass"}}).json()["code"] == "lease_ended"
    assert reviewing.answer(second, user="rev2") == reviewing.answer(second, user="rev2")
    assert Label.objects.count() == 1


def test_skipping_an_item_gains_nothing_and_it_comes_back(reviewing):
    skipped = reviewing.next_item()
    reviewing.ok("rev", f"/reviews/{skipped['id']}", method="DELETE")
    assert skipped["response"] not in [item["response"] for item in reviewing.review(limit=8)]
    assert reviewing.status()["labels_counted"] == 0
    reviewing.answer(reviewing.next_item("rev2"), user="rev2")
    assert reviewing.status()["labels_counted"] > 5


def test_the_last_item_is_not_handed_straight_back_but_returns_on_request_or_in_time(api, clock):
    api.to_signature()
    api.review(user="rev2", limit=len([*offers(Dossier(Candidacy.objects.get()), api.user("rev2"))]) - 1)
    desk, last = api.browser("rev2"), api.next_item("rev2")["response"]
    for bring_back in (lambda: desk.post("/review"), lambda: clock.shift(timedelta(minutes=16))):
        api.ok("rev2", f"/reviews/{api.next_item('rev2')['id']}", method="DELETE")
        assert api.next_item("rev2") is None
        assert "You handed back 1 item" in desk.get("/review").text
        bring_back()
        assert api.next_item("rev2")["response"] == last


def test_labels_must_cover_exactly_the_questions(reviewing):
    path = f"/reviews/{reviewing.next_item()['id']}"
    for labels in ({}, {"ok": "maybe"}, {"ok": "pass", "other": "pass"}):
        assert reviewing.send("rev", path, {"labels": labels}).status_code == 400
    assert not Label.objects.exists()


def test_the_queue_stops_by_itself_while_no_job_runs(api):
    api.to_review(calls(flagged=False)[:110] + calls(10, start=110))
    assert 50 <= len(api.review()) <= 55
    status = api.ok("lead", f"/cells/{CELL}")
    assert (status["state"], status["stale"], "proved to catch less" in status["next_step"]) == ("rejected", True, True)


def test_a_spent_budget_is_inconclusive_until_the_terms_change(api):
    api.to_review(policy={"min_catch": 0.9, "max_labels": 50})
    assert api.label_rows(60)["state"] == "inconclusive"
    assert api.next_item() is None
    api.apply(policy={"min_catch": 0.9})
    assert (api.state(), api.status()["labels_counted"] >= 60) == ("reviewing", True)


def test_a_random_tenth_goes_to_a_second_reviewer_whatever_the_first_said(api):
    api.to_review(calls(300), policy={"min_catch": 0.97})
    api.label_rows(200)
    seconds = []
    while Label.objects.filter(
        response__body__contains=f'"{(item := api.next_item("rev2"))["response"]["input"]}"'
    ).exists():
        assert set(item) == {"id", "cell", "expires_at", "response", "dimensions"}
        seconds.append(api.answer(item, user="rev2"))
    assert 10 <= len(seconds) <= 32
    agreed = api.status()["provisional"]["ok"]["between_reviewers"]["agreed"]
    assert (agreed["k"], agreed["n"]) == (len(seconds), len(seconds))

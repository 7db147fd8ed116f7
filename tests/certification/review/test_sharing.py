"""One reading answers every question that the surface needs of a response."""

from datetime import timedelta

import pytest

from certification.evidence.tuning import EarlierLabels
from certification.lifecycle.candidacies import candidacy_of
from certification.models import Candidacy, Dispute, FrameRow, Label, Lease, Outlier, SpotCheck
from certification.review.blindness import hidden_response_ids
from core.accounts.tokens import create_token
from judges.cells import find_cell
from tests.support import successors
from tests.support.contracts import CELL, OK, calls, contract
from tests.support.facets import (
    STRICT,
    apply_facets,
    cell_of,
    grant,
    names_in,
    next_reading,
    own_questions,
    question_of,
    read_all,
    report_to,
    to_review,
    to_shared_checks,
)

TWO = own_questions("facts", "tone")


def send(api, item, user="rev", **labels):
    return api.ok(user, f"/reviews/{item['id']}", {"labels": labels})


def at_the_desk(api, cell):
    return api.browser("rev").get("/review", {"cell": cell}).context["item"].model_dump()


def response_of(item):
    return Lease.objects.get(pk=item["id"]).response_id


@pytest.mark.long
def test_four_facets_on_one_surface_take_about_a_quarter_of_the_items(api):
    facets = own_questions("facts", "tone", "policy", "style")
    to_review(api, facets)
    items = read_all(api)
    statuses = [api.status(cell_of(facet)) for facet in facets]
    assert {status["state"] for status in statuses} == {"awaiting_confirmation"}
    one_by_one = sum(status["labels_counted"] for status in statuses)  # At the least, since outliers are extra.
    assert len(items) <= 0.28 * one_by_one
    assert len({item["response"]["input"] for item in items}) == len(items)
    assert Label.objects.count() == sum(len(item["dimensions"]) for item in items)


def test_a_cell_or_no_place_at_all_still_asks_one_judges_questions(api):
    to_review(api, TWO)
    for body in ({"cell": cell_of("tone")}, {}):
        item = api.ok("rev", "/reviews/next", body)
        assert names_in(item) == [item["cell"].split("/")[2]]
        assert set(api.answer(item)) == {"id", "withheld", "dimensions", "critique", "outlier"}


def test_a_shared_question_is_asked_once_and_a_shared_name_is_told_apart(api):
    other = OK | {"question": "Is it short?"}
    to_review(api, {"a": [OK], "b": [OK], "c": [other, question_of("ok-2")]})
    item = next_reading(api)
    assert [(one["name"], one["question"]) for one in item["dimensions"]] == [
        ("ok", "Is it right?"),
        ("ok-3", "Is it short?"),
        ("ok-2", "Is it right about ok-2?"),
    ]
    reveal = send(api, item, **{"ok": "unsure", "ok-3": "pass", "ok-2": "fail"})
    assert {one["cell"]: (list(one["dimensions"]), one["critique"]) for one in reveal["judges"]} == {
        cell_of("a"): (["ok"], "on a"),
        cell_of("b"): (["ok"], "on b"),
        cell_of("c"): (["ok-3", "ok-2"], "on c"),
    }
    assert [one["label"] for one in reveal["dimensions"].values()] == ["unsure", "pass", "fail"]
    assert (Label.objects.count(), Dispute.objects.get().dimension["question"]) == (3, "Is it right?")


def test_a_repeat_changes_nothing_and_a_correction_disputes_only_its_question(api):
    to_review(api, TWO)
    item = next_reading(api)
    assert next_reading(api)["id"] == item["id"]
    assert next_reading(api, "rev2")["response"] != item["response"]
    assert api.send("rev", f"/reviews/{item['id']}", {"labels": {"facts": "pass"}}).status_code == 400
    assert send(api, item, facts="pass", tone="pass") == send(api, item, facts="pass", tone="pass")
    send(api, item, facts="pass", tone="fail")
    dispute = Dispute.objects.get()
    assert (Label.objects.count(), dispute.dimension["name"], dispute.cause) == (3, "tone", "correction")


def test_a_surface_must_exist_and_be_within_the_tokens_reach(api):
    to_review(api, TWO)
    assert api.send("rev", "/reviews/next", {"surface": "replies"}).json()["code"] == "unknown_surface"
    assert api.send("rev", "/reviews/next", {"surface": "reply", "cell": CELL}).status_code == 400
    api.tokens["rev"] = create_token(api.user("rev"), actor="test", surfaces=["mail"])
    assert api.send("rev", "/reviews/next", {"surface": "reply"}).json()["code"] == "other_surface"


@pytest.mark.parametrize(("done", "asked"), [(45, ["facts", "tone"]), (100, ["facts"])])
def test_another_frame_is_asked_ahead_only_as_far_as_its_forecast_reaches(api, done, asked):
    to_review(api, TWO, strict=["facts"])
    Outlier.objects.all().delete()
    api.label_rows(40, cell_of("tone"))
    api.label_rows(done, cell_of("facts"))
    item = at_the_desk(api, cell_of("facts"))
    assert names_in(item) == asked
    api.answer(item)
    assert api.status(cell_of("tone"))["labels_counted"] == 40


def test_a_successors_reworded_question_is_asked_beside_another_cells(api):
    successors.to_grant(api, calls(200))
    successors.stage(api, dimensions=[OK | {"question": "Is it truly right?"}])
    successors.score(api)
    api.approve(successors.SUCCESSOR)
    other = "other/manners/policy/reply"
    made = contract(judge="other", rubric="manners", dimensions=[OK | {"question": "Short?"}], policy=STRICT)
    made["rubrics"][0]["name"] = "manners"
    api.apply(made)
    api.report(calls(200, cell=other))
    api.approve(other)
    Outlier.objects.all().delete()
    api.label_rows(50, other)
    item = at_the_desk(api, other)
    assert [one["question"] for one in item["dimensions"]] == ["Is it truly right?", "Short?"]
    assert {(one["cell"], one["successor"]) for one in api.answer(item)["judges"]} == {(CELL, True), (other, False)}


def test_a_response_that_will_be_a_spot_check_is_not_read_again_when_it_is_drawn(api, clock):
    apply_facets(api, TWO)
    report_to(api, {"facts": TWO["facts"]}, calls())
    api.approve(cell_of("facts"))
    grant(api, "facts")
    Candidacy.objects.update(check_failures=True)
    api.token("rev2")
    report_to(api, TWO, calls(start=1000))
    api.approve(cell_of("tone"))
    Outlier.objects.filter(candidacy__cell__facet="tone").delete()
    ahead = []
    while "facts" in names_in(item := next_reading(api)):
        api.answer(item, "pass" if ahead else "fail")
        ahead.append(response_of(item))
    assert hidden_response_ids(api.user("lead"), find_cell(cell_of("facts")).surface_id) == {ahead[0]}

    clock.shift(timedelta(days=1))
    api.wait()
    drafts = SpotCheck.objects.filter(kind="draft").order_by("response__draw")
    assert list(drafts.values_list("response", "done")) == [(response, response != ahead[0]) for response in ahead]


def test_cells_that_draw_the_same_spot_checks_share_them(api, clock):
    to_shared_checks(api, clock, TWO, 40)
    assert 2 * len(read_all(api)) == SpotCheck.objects.filter(done=True).count() == SpotCheck.objects.count() > 0


def test_an_approver_sees_no_verdict_while_another_cell_must_check_their_failure(api):
    to_review(api, TWO, checked=["tone"])
    api.token("rev2")
    assert not send(api, next_reading(api, "both"), "both", facts="fail", tone="pass")["withheld"]
    reveal = send(api, next_reading(api, "both"), "both", facts="pass", tone="fail")
    assert (reveal["withheld"], reveal["judges"], reveal["dimensions"]) == (True, [], {})


def test_a_failure_that_lies_ahead_is_checked_in_the_same_reading(api):
    to_review(api, TWO, checked=["tone"])
    Outlier.objects.all().delete()
    first, second = (api.next_item(user, cell_of("tone")) for user in ("both", "rev2"))
    api.answer(second, "fail", "rev2")
    assert response_of(second) in hidden_response_ids(api.user("lead"), find_cell(cell_of("tone")).surface_id)
    item = at_the_desk(api, cell_of("facts"))
    assert item["response"] == second["response"] != first["response"]
    assert names_in(item) == ["facts", "tone"]


def test_a_critique_is_kept_back_while_its_judge_has_a_question_left_for_the_reviewer(api):
    to_review(api, {"facts": TWO["facts"], "wide": [*TWO["facts"], *TWO["tone"]]})
    Outlier.objects.all().delete()
    api.answer(api.next_item("rev2", cell_of("facts")), "fail", "rev2")
    item = at_the_desk(api, cell_of("wide"))
    assert names_in(item) == ["tone"]
    reveal = api.answer(item)
    assert (list(reveal["dimensions"]), reveal["critique"], reveal["judges"][0]["critique"]) == (["tone"], None, None)


def test_a_row_that_was_read_only_as_another_cells_suspect_is_hand_picked(api, clock):
    to_review(api, TWO)
    Outlier.objects.all().delete()
    grant(api, "facts")
    api.label_rows(45, cell_of("tone"))
    row = FrameRow.objects.get(candidacy__cell__facet="facts", position=50)
    picked = {"cell": row.candidacy.cell, "candidacy": row.candidacy, "response": row.response, "call": row.call}
    SpotCheck.objects.create(**picked, flagged=[], kind="rare_pattern", detail="Odd.", due_from=row.call.at)
    item = at_the_desk(api, cell_of("facts"))
    assert (response_of(item), names_in(item)) == (row.response_id, ["facts", "tone"])
    api.answer(item)
    clock.shift(timedelta(minutes=1))
    apply_facets(api, TWO, prompt="Check it well.")
    earlier = EarlierLabels(candidacy_of(find_cell(cell_of("tone"))))
    assert (len(earlier.left_out), earlier.hand_picked) == (50, {row.response_id})

import numpy as np

from certification.analysis.comparison import Contender, contest
from judges.contracts.schema import Dimension
from tests.support.contracts import GRADE, OK, calls, contract

FAILED = {response: response < 20 for response in range(100)}
OTHER = "other/graded/policy/reply"


def judge(name, *, wrong_on=(), scored=FAILED):
    return Contender(
        name, "m", "soaking", {response: FAILED[response] != (response in wrong_on) for response in scored}
    )


def held(*judges, failed=FAILED):
    return contest(Dimension(**OK), judges, failed)


def test_judges_are_ranked_by_catch_less_false_rejection_and_not_by_how_often_they_agree():
    blind, harsh = judge("blind", wrong_on=range(20)), judge("harsh", wrong_on=range(20, 44))
    found = held(blind, harsh, judge("near", wrong_on=[0]), judge("right"), judge("twin"))
    assert [(one.cell, one.rank, one.worse) for one in found.ranked] == [
        ("right", 1, False),
        ("twin", 1, False),
        ("near", 3, False),
        ("harsh", 4, True),
        ("blind", 5, True),
    ]


def test_a_judge_with_a_few_scores_is_set_apart_and_costs_the_others_nothing():
    found = held(judge("new", scored=[0, 1, 50, 51], wrong_on=[0]), judge("a"), judge("b", scored=range(90)))
    assert (found.shared, [one.cell for one in found.ranked]) == (90, ["a", "b"])
    [new] = found.apart
    assert (new.rank, new.catch.k, new.catch.n, new.false_rejection.n) == (None, 1, 2, 2)


def test_nothing_is_ranked_without_both_failures_and_passes():
    found = held(judge("a", scored=range(20)), judge("b", scored=range(20), wrong_on=[0]))
    assert [(one.rank, one.alone_right) for one in found.ranked] == [(None, 1), (None, 0)]
    assert held(judge("a", scored=[])).ranked == []


def test_of_equally_good_judges_one_is_seldom_called_worse():
    rng = np.random.default_rng(1)

    def equals():
        return [judge(str(n), wrong_on=set(np.flatnonzero(rng.random(100) < 0.25))) for n in range(6)]

    assert sum(any(one.worse for one in held(*equals()).ranked) for _ in range(100)) <= 5


def test_the_page_ranks_each_judge_on_its_own_scale_and_can_leave_one_out(api):
    api.to_signature()
    made = contract(judge="other", dimensions=[OK | {"scale": GRADE["scale"]}], rubric="graded")
    made["rubrics"][0]["name"] = "graded"
    api.apply(made)
    api.report(calls(cell=OTHER, scores={"ok": 4}))
    page = api.browser("ops").get("/surfaces/reply")
    critic, other = page.context["contests"][0].ranked
    assert (critic.catch.share, other.catch.share, critic.alone_right) == (1, 0, critic.catch.n)
    assert ("leads" in page.text, "worse than the leader" in page.text) == (True, True)
    [alone] = api.browser("ops").get("/surfaces/reply?without=critic").context["contests"][0].ranked
    assert alone.cell == OTHER


def test_a_response_that_is_still_the_viewers_to_label_is_in_no_figure(api):
    api.to_signature()
    pages = {user: api.browser(user).get("/surfaces/reply").context for user in ("ops", "both")}
    shared = {user: context["contests"][0].shared for user, context in pages.items()}
    assert shared["ops"] - shared["both"] == pages["both"]["hidden"] > 0

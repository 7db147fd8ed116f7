from dataclasses import replace
from itertools import product

import pytest

from certification.rules.absence import Probing
from certification.rules.gate import Evidence, Review, Scoring, Soak, State, assess
from certification.rules.methods import NEWEST
from certification.stats.bounds import Rate
from certification.stats.discrimination import Outcome
from judges.contracts.schema import Policy, Terms

TERMS = Terms(policy=Policy(min_days=3, max_unscored=0.05, max_labels=1000))
JUST_ENOUGH = Soak(n=770, effective_n=385, required_n=385, effective_groups=100, days=3, unscored_share=0.05)
PASSED = Review(Outcome.PASSED, counted=80, frame_size=2000)
OPEN = replace(PASSED, outcome=Outcome.OPEN)


def standing(review=None, soak=JUST_ENOUGH, terms=TERMS, **evidence):
    return assess(Evidence(NEWEST, soak, review, **evidence), terms)


def probed(outcome, pairs_needed=0, **errors):
    return {"ok": Probing(outcome, Rate(0, 0, 0, 1), pairs_needed, **errors)}


def test_a_soak_that_just_meets_every_limit_goes_to_an_approver():
    assert standing() == (
        State.AWAITING_SOAK_APPROVAL,
        "An approver must check the sample's breadth and approve it.",
        "approver",
    )


@pytest.mark.parametrize("review", [None, PASSED], ids=["before review", "after a pass"])
@pytest.mark.parametrize(
    ("lack", "state", "step"),
    [
        ({"n": 0}, State.SOAKING, "must report this judge's live calls"),
        ({"saturated": {"ok": "floor"}}, State.SATURATED, "'ok' fails nearly everything"),
        ({"unscored_share": 0.051}, State.SOAKING, "5.1% cannot be read, and at most 5% may"),
        ({"effective_n": 384.9}, State.SOAKING, "about 1 more live call."),
        ({"effective_n": 154}, State.SOAKING, "about 1,155 more live calls"),
        ({"n": 1, "effective_n": 1}, State.SOAKING, "about 384 more live calls"),
        ({"effective_groups": 99.9}, State.SOAKING, "these amount to 99, and 100 are needed"),
        ({"effective_n": 20, "effective_groups": 10}, State.SOAKING, "calls from more groups: these amount to 10,"),
        ({"n": 10, "effective_n": 10, "effective_groups": 10}, State.SOAKING, "about 375 more live calls"),
        ({"unscored_share": 0.0502}, State.SOAKING, "5.02% cannot be read"),
        ({"days": 2}, State.SOAKING, "on 1 more day."),
    ],
)
def test_any_one_lack_in_the_soak_holds_the_cell_back(review, lack, state, step):
    found = standing(review, replace(JUST_ENOUGH, **lack))
    assert found.state == state
    assert step in found.next_step


def test_a_pass_waits_for_a_signature_and_only_that_certifies():
    assert (standing(PASSED).state, standing(PASSED).awaits) == (State.AWAITING_CONFIRMATION, "approver")
    assert standing(PASSED, confirmed=True).state == State.CERTIFIED
    assert standing(PASSED, confirmed=True, terms=Terms(retired=True)).state == State.RETIRED


def test_of_every_mix_of_evidence_only_a_whole_pass_reaches_the_approver():
    reaching = set()
    for mix in product(Outcome, (0, 1), (0, 1), ("open", "passed", "rejected"), (False, True), (0, 1)):
        outcome, unchecked, outliers, probes, declined, disputes = mix
        review = replace(PASSED, outcome=outcome, unchecked=unchecked, outliers_waiting=outliers, disputes=disputes)
        found = standing(review, probes=probed(probes, pairs_needed=probes == "open"), declined=declined)
        if found.state in (State.AWAITING_CONFIRMATION, State.CERTIFIED):
            reaching.add(mix)
    # A pass has already counted its disputes against the judge.
    assert reaching == {("passed", 0, 0, "passed", False, disputes) for disputes in (0, 1)}


@pytest.mark.parametrize(
    ("review", "evidence", "state", "step"),
    [
        (PASSED, {"declined": True}, State.REJECTED, "An approver declined"),
        (Review(Outcome.REJECTED, 50, 2000, shortfall="It misses."), {}, State.REJECTED, "It misses. An operator"),
        (OPEN, {"probes": probed(Outcome.REJECTED)}, State.REJECTED, "Probes show that invention can get past 'ok'"),
        (Review(Outcome.INCONCLUSIVE, 1000, 2000), {}, State.INCONCLUSIVE, "1,000 labels decided nothing"),
    ],
)
def test_each_ending_gives_its_cause_to_an_operator(review, evidence, state, step):
    found = standing(review, **evidence)
    assert (found.state, found.awaits) == (state, "operator")
    assert found.next_step.startswith(step)


@pytest.mark.parametrize("outcome", [Outcome.PASSED, Outcome.REJECTED, Outcome.INCONCLUSIVE])
def test_no_outcome_is_final_over_an_unchecked_failure(outcome):
    assert standing(replace(PASSED, outcome=outcome, unchecked=2)) == (
        State.REVIEWING,
        "A second reviewer must label 2 items, or an approver if there is none.",
        "reviewer",
    )


@pytest.mark.parametrize(
    ("progress", "awaits", "step"),
    [
        ({}, "reviewer", "Reviewers must label more of the sample (80 counted so far)."),
        ({"bridge_waiting": 3}, "reviewer", "Reviewers must label 3 more items for the bridge."),
        ({"frame_size": 80}, "producer", "A producer must report more live traffic: the sample ran out undecided."),
        ({"counted": 1000, "disputes": 2}, "approver", "An approver must settle 2 disputes."),
        ({"outcome": Outcome.PASSED, "outliers_waiting": 1}, "reviewer", "Reviewers must label 1 more item."),
    ],
)
def test_an_unfinished_review_says_whose_move_it_is(progress, awaits, step):
    assert standing(replace(OPEN, **progress)) == (State.REVIEWING, step, awaits)


def test_every_step_is_listed_and_the_first_names_who_is_awaited():
    found = standing(replace(OPEN, disputes=1), probes=probed(Outcome.OPEN, 43))
    assert found.awaits == "reviewer"
    assert found.next_step.endswith("settle 1 dispute. A producer must report 43 more probe pairs for 'ok'.")


def test_a_dimension_whose_probes_pass_does_not_hide_one_whose_probes_are_open():
    probes = {"first": probed(Outcome.PASSED)["ok"]} | probed(Outcome.OPEN, 1)
    assert standing(PASSED, probes=probes).state == State.REVIEWING


@pytest.mark.parametrize(
    ("errors", "verb"), [({"too_many_errors": True}, "must"), ({"pairs_needed": 1}, "can")], ids=["many", "few"]
)
def test_probes_on_which_the_judge_failed_are_asked_for_again(errors, verb):
    found = standing(PASSED, probes=probed(Outcome.OPEN, errored=2, **errors))
    assert found.state == State.REVIEWING
    assert f"an error on 2 probe inputs for 'ok', which a producer {verb} score again" in found.next_step


def test_once_signed_only_probes_that_reject_undo_the_pass():
    assert standing(PASSED, probes=probed(Outcome.OPEN, 23), confirmed=True).state == State.CERTIFIED
    assert standing(PASSED, probes=probed(Outcome.REJECTED), confirmed=True).state == State.REJECTED


def test_a_successor_waits_for_its_scores_and_for_traffic_to_draw_them_from():
    unscored, score = Scoring(unscored=4, staged=True), "An operator must have the judge score 4 wanted responses."
    assert standing(scoring=unscored) == (State.SOAKING, score, "operator")
    assert standing(OPEN, scoring=unscored) == (State.REVIEWING, f"The sample ran out undecided. {score}", "operator")
    assert standing(scoring=Scoring(staged=True)).state == State.AWAITING_SOAK_APPROVAL
    assert standing(OPEN, scoring=Scoring(staged=True)).awaits == "reviewer"
    idle = standing(soak=replace(JUST_ENOUGH, n=0), scoring=Scoring(staged=True))
    assert "the present judge's live calls" in idle.next_step


@pytest.mark.parametrize(
    ("scoring", "advice"),
    [
        (Scoring(unscored=4), "To build on the old labels, first have this judge score 4 wanted responses."),
        (Scoring(rows=9, calls=30), "About 30 more live calls would bring more of the old labels into the bridge."),
        (Scoring(rows=9), "9 old labels are left off the bridge: too little unused traffic is like theirs."),
    ],
)
def test_advice_on_the_bridge_holds_nothing_back(scoring, advice):
    plain = standing()
    assert standing(scoring=scoring) == plain._replace(next_step=f"{plain.next_step} {advice}")


@pytest.mark.parametrize("confirmed", [False, True])
def test_an_open_review_with_nothing_left_to_do_is_inconclusive_and_never_a_pass(confirmed):
    assert standing(replace(OPEN, counted=1000), confirmed=confirmed).state == State.INCONCLUSIVE

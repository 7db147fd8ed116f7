from dataclasses import astuple

import pytest

from certification.rules.bridge import Bridge, is_cheaper_than_a_frame
from certification.rules.methods import NEWEST
from certification.stats.bounds import rate
from certification.stats.bridge import lower_bound
from certification.stats.discrimination import Bars, Outcome

BARS = Bars(min_catch=0.7, max_false_rejection=0.15, max_labels=300)


def rows(label, flagged, times, **more):
    return [{"response": "", "flagged": ["ok"] * flagged, "labels": {"ok": label}} | more] * times


def differing(label, flagged, times=1, may_gain=True):
    return rows(label, flagged, times, may_gain=may_gain)


def bridge(disagreements=(), names=("ok",)):
    old = rows("fail", True, 28) + rows("fail", False, 2) + rows("pass", False, 100)
    return Bridge.read(NEWEST, {"rows": old, "companions": 390, "disagreements": list(disagreements)}, names)


def decide(built, reserve=(), names=("ok",)):
    return built.decide(NEWEST.sample(list(reserve), names), BARS)


@pytest.mark.parametrize(
    ("label", "flagged", "may_gain", "catch", "false_rejection"),
    [
        ("fail", True, True, (1, 0), (0, 0)),
        ("invented", False, True, (0, 1), (0, 0)),
        ("pass", False, True, (0, 0), (1, 0)),
        ("pass", True, True, (0, 0), (0, 1)),
        ("disputed", True, True, (0, 0), (0, 1)),
        ("disputed", False, True, (0, 1), (0, 0)),
        ("fail", True, False, (0, 0), (0, 0)),
        ("fail", False, False, (0, 1), (0, 0)),
    ],
)
def test_what_a_disagreement_gains_or_loses(label, flagged, may_gain, catch, false_rejection):
    [shifts] = bridge(differing(label, flagged, may_gain=may_gain)).shifts
    assert [shift[:2] for shift in shifts] == [catch, false_rejection]


def test_an_even_change_passes_with_no_reserve():
    assert decide(bridge(differing("fail", True, 2) + differing("fail", False, 2))) == (Outcome.PASSED, 0)


@pytest.mark.parametrize("losses", [differing("fail", False, 6), differing("pass", True, 45)])
def test_losses_must_be_made_up_from_the_reserve(losses):
    worse, reserve = bridge(losses), (rows("fail", True, 1) + rows("pass", False, 1)) * 100
    assert decide(worse) == (Outcome.OPEN, 0)
    outcome, counted = decide(worse, reserve)
    assert (outcome, decide(worse, reserve[: counted - 1]).outcome) == (Outcome.PASSED, Outcome.OPEN)
    rates = worse.rates(reserve[:counted], ["ok"], outcome)["ok"]
    assert rates["catch"].lower >= 0.7
    assert rates["false_rejection"].upper <= 0.15


def test_only_the_reserve_rejects():
    blind = bridge(differing("fail", False, 84))
    assert decide(blind) == (Outcome.OPEN, 0)
    assert blind.rates([], ["ok"], Outcome.OPEN)["ok"]["catch"].upper == 1
    assert decide(blind, rows("fail", False, 60)) == (Outcome.REJECTED, 50)
    assert decide(blind, rows("pass", False, 400)) == (Outcome.INCONCLUSIVE, 300)


def test_a_new_question_has_only_the_reserve():
    names = ("ok", "new")
    assert decide(bridge(names=names), names=names) == (Outcome.OPEN, 0)


def test_the_bridge_is_taken_while_it_is_the_cheaper():
    def cheaper(disagreements, rows=(300,), shares=(0.1,)):
        return is_cheaper_than_a_frame(disagreements, rows=rows, flagged_shares=shares, bars=Bars(0.7, 0.15, 1000))

    assert (cheaper(200), cheaper(400), cheaper(200, shares=[0.3])) == (True, False, False)
    assert not cheaper(5, rows=[300, 0], shares=[0.1, 0.1]), "a new question needs a whole review anyway"


def bridge_of(old, disagreements=()):
    return Bridge.read(NEWEST, {"rows": old, "companions": 0, "disagreements": list(disagreements)}, ["ok"])


def test_its_rates_count_the_rows_with_the_reserve_and_bound_the_bad_side_by_the_reserve_alone():
    reserve = rows("fail", False, 1) + rows("fail", True, 9) + rows("pass", True, 4)
    rates = bridge(differing("pass", True, 3)).rates(reserve, ["ok"], Outcome.OPEN)["ok"]
    assert astuple(rates["catch"]) == (37, 40, lower_bound(37, 40, 0, 0, 1), rate(9, 10).upper)
    assert astuple(rates["false_rejection"]) == (4, 104, rate(4, 4).lower, 1 - lower_bound(100, 104, 0, 3, 1))


def test_false_rejections_among_the_rows_count_against_the_successor():
    sound = rows("fail", True, 30) + rows("pass", False, 100)
    assert decide(bridge_of(sound + rows("pass", True, 5))) == (Outcome.PASSED, 0)
    assert decide(bridge_of(sound + rows("pass", True, 12))) == (Outcome.OPEN, 0)


@pytest.mark.parametrize("alike", ["misses among the rows", "gains", "misses in the reserve"])
def test_what_comes_in_one_group_proves_less(alike):
    def ruled(**group):
        old, changes, reserve = rows("pass", False, 100), [], []
        if alike == "misses among the rows":
            old += rows("fail", True, 50) + rows("fail", False, 6, **group)
        elif alike == "gains":
            old += rows("fail", True, 25) + rows("fail", False, 5)
            changes = rows("fail", True, 18, may_gain=True, **group)
        else:
            old += rows("fail", True, 5)
            reserve = rows("fail", False, 6, **group) + rows("fail", True, 45)
        built = bridge_of(old, changes)
        return decide(built, reserve).outcome, built.rates(reserve, ["ok"], Outcome.OPEN)["ok"]["catch"].lower >= 0.7

    assert (ruled(), ruled(group=0)) == ((Outcome.PASSED, True), (Outcome.OPEN, False))


def test_rows_in_no_group_each_count_as_a_group_of_their_own():
    def rates(own):
        caught = [one for n in range(50) for one in rows("fail", True, 1, **own(n))]
        return bridge_of(caught + rows("fail", False, 3, group=0)).rates([], ["ok"], Outcome.OPEN)

    assert rates(lambda n: {}) == rates(lambda n: {"group": n + 1})


def test_rows_with_no_groups_are_not_taken_for_one_group_beside_a_reserve_that_has_some():
    reserve, named = (
        rows("fail", False, 3, group=0),
        [one for n in range(60) for one in rows("fail", True, 1, group=n + 1)],
    )
    unnamed = bridge_of(rows("fail", True, 60)).rates(reserve, ["ok"], Outcome.OPEN)
    assert unnamed == bridge_of(named).rates(reserve, ["ok"], Outcome.OPEN)


def test_a_dispute_in_the_reserve_postpones_the_end():
    reserve = rows("disputed", False, 1) + rows("pass", False, 400)
    assert decide(bridge(differing("fail", False, 84)), reserve) == (Outcome.OPEN, 300)


@pytest.mark.parametrize("shares", [[0.1, 0.3], [0.3, 0.9]])
def test_the_bridge_is_compared_with_the_review_of_the_slowest_rate(shares):
    assert is_cheaper_than_a_frame(150, rows=[1000, 1000], flagged_shares=shares, bars=Bars(0.7, 0.15, 1000))

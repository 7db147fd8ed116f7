import numpy as np
import pytest

from certification.rules.methods import METHODS
from certification.stats.discrimination import Bars, Outcome

ONE, TWO = METHODS[1], METHODS[2]
BARS = Bars(min_catch=0.7, max_false_rejection=0.15, max_labels=1000)


def row(bad, flagged, **details):
    return {"response": "", "flagged": ["ok"] * flagged, "labels": {"ok": "fail" if bad else "pass"}} | details


def blind_to_some_groups(blind):
    """Twenty groups, in some of which the judge misses every failure."""
    groups = np.random.default_rng(1).integers(20, size=600).tolist()
    return [row(n % 2, n % 2 and group >= blind, group=group) for n, group in enumerate(groups)]


def decide(method, rows):
    return method.decide(method.sample(rows, ["ok"]), BARS)


def test_with_no_groups_and_no_tuning_it_is_method_one():
    rows = [row(one["labels"]["ok"] == "fail", bool(one["flagged"])) for one in blind_to_some_groups(3)]
    assert decide(TWO, rows) == decide(ONE, rows)
    assert TWO.rates(rows, ["ok"], Outcome.OPEN) == ONE.rates(rows, ["ok"], Outcome.OPEN)


@pytest.mark.parametrize(("blind", "under_one"), [(4, Outcome.PASSED), (9, Outcome.REJECTED)])
def test_errors_that_come_in_groups_prove_less_either_way(blind, under_one):
    rows = blind_to_some_groups(blind)
    assert (decide(ONE, rows).outcome, decide(TWO, rows).outcome) == (under_one, Outcome.OPEN)
    plain, discounted = (method.rates(rows, ["ok"], Outcome.OPEN)["ok"]["catch"] for method in (ONE, TWO))
    assert discounted.lower < plain.lower < plain.upper < discounted.upper
    assert (discounted.k, discounted.n) == (plain.k, plain.n)


@pytest.mark.parametrize("bad", [True, False])
@pytest.mark.parametrize(("right_now", "right_then"), [(True, True), (True, False), (False, True), (False, False)])
def test_a_hand_picked_row_is_an_error_if_either_judge_got_it_wrong(bad, right_now, right_then):
    rows = [row(bad, bad == right_now, earlier={"ok": bad == right_then})]
    rate = TWO.rates(rows, ["ok"], Outcome.OPEN)["ok"]["catch" if bad else "false_rejection"]
    assert (rate.k, rate.n) == (bad == (right_now and right_then), 1)


def test_only_what_chance_picked_is_left_out():
    known = {"labelled": {1, 2}, "drawn_at_random": {2, 3}}
    assert (ONE.left_out(**known), TWO.left_out(**known)) == ({1, 2}, {2})


def test_rows_in_no_group_each_count_as_a_group_of_their_own():
    def rows(own):
        alike = [row(True, False, group=0)] * 10
        return [row(True, True, **own(n)) for n in range(30)] + alike

    unnamed, named = (TWO.rates(rows(own), ["ok"], Outcome.OPEN) for own in (lambda n: {}, lambda n: {"group": n + 1}))
    assert unnamed == named != ONE.rates(rows(lambda n: {}), ["ok"], Outcome.OPEN)


def test_rows_that_are_yet_to_be_drawn_grow_the_design_effect_by_their_likeness():
    sample = TWO.sample([row(False, False)] + [row(True, True)] * 3, ["ok"])._replace(likeness=0.5)
    assert TWO.counts(sample, Outcome.OPEN).catch.design_effect[:, 0].tolist() == [1, 1, 1.5, 2]

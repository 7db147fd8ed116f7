from types import SimpleNamespace

import pytest

from certification.rules.truth import claims_invention, failed_by_people, is_unchecked_failure, overturns, resolve


def said(value, reviewer="rev", source="review"):
    return SimpleNamespace(value=value, reviewer=reviewer, source=source)


@pytest.mark.parametrize(
    ("answers", "resolved"),
    [
        ([], None),
        (["pass", "pass"], "pass"),
        (["fail"], "fail"),
        (["fail", "invented"], "invented"),
        (["pass", "fail"], "disputed"),
        (["invented", "pass"], "disputed"),
        (["unsure"], "disputed"),
        (["fail", "unsure"], "disputed"),
    ],
)
def test_what_answers_add_up_to(answers, resolved):
    assert resolve([said(answer) for answer in answers]) == resolved


def test_a_settlement_replaces_what_came_before_it_but_not_what_comes_after():
    settled = [said("fail"), said("unsure"), said("pass", "lead", "settlement")]
    assert (resolve(settled), resolve([*settled, said("fail")])) == ("pass", "disputed")


@pytest.mark.parametrize(
    ("labels", "claimed"),
    [
        ([said("fail")], False),
        ([said("invented"), said("fail")], True),
        ([said("invented"), said("fail", source="settlement")], False),
        ([said("fail", source="settlement"), said("invented")], True),
        ([said("invented", source="settlement"), said("invented")], False),
    ],
)
def test_a_claim_of_invention_stands_until_an_approver_has_ruled_on_it(labels, claimed):
    assert claims_invention(labels) is claimed


@pytest.mark.parametrize(
    ("labels", "unchecked"),
    [
        ([said("fail")], True),
        ([said("fail"), said("invented")], True),
        ([said("fail"), said("fail", "rev2")], False),
        ([said("unsure"), said("fail", source="settlement")], False),
        ([said("pass")], False),
        ([said("unsure")], False),
    ],
)
def test_a_failure_is_checked_by_a_second_person_or_a_settlement(labels, unchecked):
    assert is_unchecked_failure(labels) == unchecked


@pytest.mark.parametrize(
    ("label", "failed", "overturns_a_flag", "overturns_a_pass"),
    [
        ("pass", False, True, False),
        ("fail", True, False, True),
        ("invented", True, False, True),
        ("disputed", None, True, True),
        (None, None, False, False),
    ],
)
def test_what_a_label_says_of_the_response_and_of_the_verdict(label, failed, overturns_a_flag, overturns_a_pass):
    assert failed_by_people(label) is failed
    assert (overturns(label, flagged=True), overturns(label, flagged=False)) == (overturns_a_flag, overturns_a_pass)

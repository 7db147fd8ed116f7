import json

import pytest

from certification.models import Dispute, Label
from certification.rules.majority import majority
from core.errors import Refusal
from core.models import User
from judges.models import Import
from tests.support.contracts import call, calls, contract, truth
from tests.support.labels import verdict

OTHER = "other/refunds/policy/reply"
BY_ROW = "id,annotator,ok\ncall-0,1,pass\ncall-0,2,pass\ncall-1,1,fail\ncall-1,2,pass\n"
BY_COLUMN = "id,a,b,c\ncall-0,pass,pass,pass\ncall-1,fail,pass,fail\ncall-2,pass,fail,\ncall-3,pass,invented,pass\n"
COLUMNS = {"labels.ok@ann": "a", "labels.ok@bob@example.org": "b", "labels.ok@cy": "c"}


def given():
    return sorted(Label.objects.values_list("reviewer__name", "value"))


def test_raters_by_row_get_a_reviewer_each(api, reported, label):
    result = label(BY_ROW, add_reviewers=True, raters={"2": "rev"})
    assert given() == [("rater-1", "fail"), ("rater-1", "pass"), ("rev", "pass"), ("rev", "pass")]
    assert (result.added, result.disputed, Dispute.objects.get().cause) == (["rater-1"], 1, "disagreement")
    figures = api.status()["provisional"]["ok"]
    assert (figures["labels"], figures["disputed"], figures["between_reviewers"]["agreed"]["n"]) == (1, 1, 2)


def test_raters_who_overlap_are_never_taken_for_one_reviewer(reported, label):
    with pytest.raises(Refusal, match=r"rater-1 and rater-2\. Give --add-reviewer"):
        label(BY_ROW)
    assert given() == []


def test_a_named_reviewer_still_stands_for_raters_who_never_overlap(reported, label):
    label("id,annotator,ok\ncall-0,1,pass\ncall-1,2,fail\n")
    assert given() == [("rev", "fail"), ("rev", "pass")]


def test_any_spelling_of_a_rater_makes_a_user_name(reported, label):
    rows = ["Ann Lee", "7.0", "李", "REV", "José", ""]
    content = "id,rater,ok\n" + "".join(f"call-0,{rater},pass\n" for rater in rows)
    names = set(label(content, add_reviewers=True, reviewer="rev2", raters={"REV": "rev2"}).reviewers)
    assert len(names) == 5
    assert names > {"ann-lee", "rater-7", "jose", "rev2"}
    with pytest.raises(Refusal, match="would both be the user 'jose'"):
        label("id,rater,ok\ncall-0,José,pass\ncall-0,Jose,fail\n", add_reviewers=True)
    with pytest.raises(Refusal, match="does not say who gave some of its labels"):
        label(content, add_reviewers=True, reviewer=None)


def test_a_dry_run_adds_no_user(reported, label):
    result = label(BY_COLUMN, maps=COLUMNS, add_reviewers=True, dry_run=True)
    assert (result.added, result.disputed, result.import_id) == (["ann", "bob@example.org", "cy"], 3, None)
    assert not User.objects.filter(name="ann").exists()


def test_a_majority_settles_all_but_ties_and_inventions(api, reported, label):
    result = label(BY_COLUMN, maps=COLUMNS, add_reviewers=True, majority=True)
    assert (result.new, result.outvoted, result.disputed) == (11, 1, 2)
    figures = api.status()["provisional"]["ok"]
    assert (figures["labels"], figures["catch"]["k"], figures["disputed"]) == (2, 1, 2)
    assert figures["between_reviewers"]["agreed"]["k"] == 1  # The outvoted label is still a disagreement.
    assert label(BY_COLUMN, maps=COLUMNS).summary.startswith("0 new labels, 11 duplicates")


def test_a_majority_overrules_nobody_outside_its_file(reported, label):
    label("id,ok\ncall-0,fail\n")
    assert label("id,a,b,c\ncall-0,pass,pass,fail\n", maps=COLUMNS, add_reviewers=True, majority=True).disputed == 1


def test_a_majority_that_is_asked_for_too_late_says_what_to_do(reported, label):
    label(BY_COLUMN, maps=COLUMNS, add_reviewers=True)
    assert "withdraw that import" in label(BY_COLUMN, maps=COLUMNS, majority=True).warnings[0]


def test_a_copy_of_the_judge_has_no_vote(api, label):
    api.apply()
    api.report(reported := calls(30, flagged=False))
    rows = "".join(f"{one['id']},{verdict(one)},{truth(one)},fail\n" for one in reported)
    with pytest.raises(Refusal, match="ann repeats the verdicts of critic"):
        label("id,a,b,c\n" + rows, maps=COLUMNS, add_reviewers=True, majority=True)
    assert (given(), Import.objects.count()) == ([], 0)


def split_vote(reported):
    """Two people who differ wherever a judge that passes everything is wrong, and that judge as the first rater."""
    return "id,a,b,c\n" + "".join(f"{one['id']},pass,pass,{truth(one)}\n" for one in reported)


def test_a_copy_of_the_judge_that_was_held_before_has_no_vote(api, label):
    api.apply()
    api.report(reported := calls(30, flagged=False))
    label(split_vote(reported), maps={"labels.ok@ann": "a"}, add_reviewers=True)
    content = split_vote(reported).replace("call-0,pass,pass", "call-0,pass,fail")
    with pytest.raises(Refusal, match="ann repeats the verdicts of critic"):
        label(content, maps=COLUMNS, add_reviewers=True, majority=True)


def test_a_majority_falls_when_one_of_its_raters_turns_out_to_be_a_judge(api, label, verifies):
    api.apply(contract(judge="other"))
    api.report([call(n, cell=OTHER, flagged=n % 3 == 0) for n in range(120)])
    blind = [call(n, flagged=n % 2 == 1 and n > 40) for n in range(120)]
    lenient = [call(n, flagged=n % 2 == 1 and n > 20) for n in range(120)]
    rows = (f"{a['id']},{verdict(a)},{verdict(b)},{truth(a)}\n" for a, b in zip(blind, lenient, strict=True))
    assert label("id,a,b,c\n" + "".join(rows), cell=OTHER, maps=COLUMNS, add_reviewers=True, majority=True).outvoted
    api.apply()
    api.report(blind)
    api.approve()
    assert (api.status()["imports"]["held"], Dispute.objects.count(), verifies()) == (110, 10, True)


def test_a_majority_falls_when_its_votes_are_withdrawn(api, reported, label, withdraw, verifies):
    first = label(content := "id,a,b,c\ncall-1,pass,pass,fail\n", maps={"labels.ok@ann": "a"}, add_reviewers=True)
    second = label(content, maps=COLUMNS, add_reviewers=True, majority=True)
    withdraw(first)
    assert (second.outvoted, Dispute.objects.count()) == (1, 1)
    withdraw(second)
    assert (Dispute.objects.count(), verifies()) == (0, True)


@pytest.mark.parametrize(
    ("votes", "winner"),
    [
        ("a:pass b:pass", None),
        ("a:fail b:fail c:unsure", "fail"),
        ("a:pass b:pass c:fail d:fail", None),
        ("a:pass b:unsure c:unsure", None),
        ("a:pass a:pass b:fail", None),
        ("a:pass a:fail b:pass c:fail", None),
    ],
)
def test_a_majority_is_more_than_half_of_three_or_more(votes, winner):
    assert majority([tuple(vote.split(":")) for vote in votes.split()]) == winner


def test_each_annotation_in_a_label_studio_export_is_its_raters(reported, label):
    def annotation(rater, choice):
        return {
            "completed_by": rater,
            "result": [{"from_name": "OK", "type": "choices", "value": {"choices": [choice]}}],
        }

    task = {"id": 900, "data": {"call_id": "call-0"}, "annotations": [annotation(1, "pass"), annotation(2, "fail")]}
    label(json.dumps([task]), add_reviewers=True)
    assert given() == [("rater-1", "pass"), ("rater-2", "fail")]

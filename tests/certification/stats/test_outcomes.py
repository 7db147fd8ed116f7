from collections import Counter

import pytest

from certification.stats.outcomes import JudgeWeek, Stratum, Study, Traffic


def week(**strata):
    """Each stratum is given as its responses, its failed labels and its passed ones."""
    made = Traffic(Counter({Stratum(name): size for name, (size, _, _) in strata.items()}))
    for name, (size, failed, passed) in strata.items():
        for answer in [True] * failed + [False] * passed:
            made.labels[Stratum(name)].add(answer, size / (failed + passed))
    return made


def findings(*weeks, of=None, judges=None):
    traffic = {JudgeWeek(judges[at] if judges else 0, at): one for at, one in enumerate(weeks)}
    return Study(traffic).findings([key for key in traffic if of in (None, key.week)])


LABELLED = {"passed": (900, 1, 44), "flagged": (100, 8, 2)}
UNLABELLED = {"passed": (900, 0, 0), "flagged": (100, 0, 0)}


def test_the_flagged_share_is_corrected_both_ways():
    assert findings(week(**LABELLED)).first.estimate == pytest.approx(20 + 80)


def test_the_gain_is_what_people_fail_before_less_what_they_fail_after():
    found = findings(week(passed=(900, 1, 44), flagged_replaced=(100, 16, 4), passed_retry=(100, 2, 18)))
    assert (found.delivered.estimate, found.net_prevented.estimate) == pytest.approx((30, 70))
    assert 0 < found.net_prevented.lower == found.prevented.lower < found.prevented.upper < 100
    assert found.spoiled.lower == 0 < found.spoiled.upper < 35


def test_retries_that_are_worse_than_their_drafts_must_have_spoiled_some():
    found = findings(week(passed=(900, 0, 45), flagged_replaced=(100, 2, 18), passed_retry=(100, 18, 2)))
    assert found.spoiled.lower == -found.net_prevented.upper > 0


@pytest.mark.parametrize("retries", [(100, 0, 0), (100, 0, 4)])
def test_retries_are_not_taken_on_the_judges_word(retries):
    found = findings(week(passed=(900, 1, 44), flagged_replaced=(100, 16, 4), passed_retry=retries))
    assert (bool(found.first), found.delivered, found.net_prevented, found.spoiled) == (True, None, None, None)


@pytest.mark.parametrize(
    "strata", [{"passed": (900, 1, 14), "flagged": (100, 3, 1)}, {"passed": (700, 1, 99), "flagged": (300, 0, 0)}]
)
def test_too_few_labels_give_no_number(strata):
    assert findings(week(**strata)).first is None


def test_labels_are_lent_three_weeks_and_no_further():
    weeks = [week(**LABELLED), *(week(**UNLABELLED) for _ in range(4))]
    assert findings(*weeks, of=3).first.estimate == pytest.approx(100)
    assert (findings(*weeks, of=4).first, findings(*weeks).drafts) == (None, 4000)


def test_labels_are_not_lent_to_another_judge_or_past_a_change_in_the_flagged_share():
    assert findings(week(**LABELLED), week(**UNLABELLED), of=1, judges=[1, 2]).first is None
    weeks = week(**LABELLED), week(passed=(800, 0, 0), flagged=(200, 0, 0)), week(**UNLABELLED)
    assert [findings(*weeks, of=at).first for at in (1, 2)] == [None, None]


def test_a_week_with_enough_labels_borrows_none():
    own = week(passed=(1000, 4, 36))
    assert findings(week(passed=(1000, 40, 0)), own, of=1).first == findings(own).first

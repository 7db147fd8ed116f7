from dataclasses import replace
from itertools import product

from grants.reasons import Facts, reason_for, reasons_for_draft

FLAGGED = Facts(
    matches=True,
    live=True,
    granted=True,
    flagged=True,
    needs_data=False,
    may_need_data=False,
    absence=None,
    critique="No.",
)
PASSED = replace(FLAGGED, flagged=False)


def draft(*calls, absence=None, left=1, refused=False):
    return reasons_for_draft([replace(call, absence=absence) for call in calls], left=left, refused=refused)


def test_a_retry_needs_every_condition_and_the_first_that_is_missing_is_the_reason():
    conditions = [
        ("matches", True, False, "identity_mismatch"),
        ("live", True, False, "not_live"),
        ("granted", True, False, "not_granted"),
        ("flagged", True, False, "passed"),
        ("absence", False, True, "honest_absence"),
        ("critique", "Wrong.", " ", "no_critique"),
        ("left", 1, 0, "retries_exhausted"),
    ]
    for met in product([True, False], repeat=len(conditions)):
        facts = {name: good if holds else bad for (name, good, bad, _), holds in zip(conditions, met, strict=True)}
        left, expected = facts.pop("left"), "flagged" if all(met) else conditions[met.index(False)][3]
        assert reason_for(Facts(needs_data=True, may_need_data=True, **facts), left=left) == expected


def test_one_cell_is_enough_for_a_retry_and_all_are_needed_for_a_pass():
    assert draft(PASSED, FLAGGED) == ("flagged", ["passed", "flagged"])
    assert draft(replace(FLAGGED, critique=""), FLAGGED) == ("flagged", ["no_critique", "flagged"])
    assert draft(PASSED, PASSED)[0] == "passed"
    assert draft(PASSED, replace(FLAGGED, granted=False))[0] == "not_granted"
    assert draft(PASSED, FLAGGED, left=0)[0] == "retries_exhausted"


def test_a_cell_that_may_lack_data_stops_the_others():
    lacking = replace(FLAGGED, needs_data=True, may_need_data=True)
    assert draft(FLAGGED, lacking, absence=True) == ("honest_absence", ["honest_absence"] * 2)
    assert draft(FLAGGED, lacking) == ("absence_unstated", ["absence_unstated"] * 2)
    assert draft(FLAGGED, lacking, absence=False)[0] == "flagged"


def test_the_verdict_of_a_cell_with_no_grant_changes_no_reason():
    for absence, other in product([True, False, None], [FLAGGED, PASSED]):
        ungranted = replace(FLAGGED, granted=False, may_need_data=True)
        flags, passes = (replace(ungranted, flagged=one, needs_data=one) for one in (True, False))
        assert draft(other, flags, absence=absence) == draft(other, passes, absence=absence)


def test_a_rejected_call_stops_the_others():
    assert draft(FLAGGED, PASSED, refused=True) == ("refused", ["refused", "passed"])
    assert draft(refused=True) == ("refused", [])

"""A score's scale and its good end: read from the file, or asked."""

import pytest

from tests.judges.importers.drafting.support import answered, doubts, scale

STEPS = [1, 2, 3, 4, 5] * 8


def ends(reading):
    return scale(reading)["min"], scale(reading)["max"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([*STEPS, -1, -1, 999], (1, 5)),
        ([0.2, 0.9, 1.0000000000000002, -1], (0, 1)),
        (["[[7]]", "[[2]]", "[[9]]"], (1, 10)),
        (["4/5", "2/5", "N/A"], (1, 5)),
        (["76%", "20%"], (0, 100)),
        ([0, 1, 2, 3, 4, 5] * 8, (0, 5)),
        ([1, 2, 3, 4, 5, 6] * 8, (1, 6)),
    ],
)
def test_a_sentinel_or_a_wrapping_never_sets_the_scale(reading_of, values, expected):
    reading = reading_of(clarity=values)
    assert (ends(reading), doubts(reading)) == (expected, [])


@pytest.mark.parametrize(
    ("values", "wider"), [([*STEPS, 45], (0, 100)), ([*STEPS, 0], (0, 5)), (STEPS * 3 + [0], (0, 5))]
)
def test_a_few_values_apart_from_the_rest_are_asked_about(reading_of, values, wider):
    reading = reading_of(clarity=values)
    assert (ends(reading), doubts(reading)) == ((1, 5), ["scale:clarity"])
    assert ends(answered(reading, 2)) == wider


def test_a_share_that_happens_to_be_all_or_nothing_is_still_a_number(reading_of):
    reading = reading_of(recall=["1.0", "0.0"], precision=[0.4, 0.9], correct=[1, 0])
    assert [one.scale.type for one in reading.judges[0].dimensions] == ["number", "number", "boolean"]


@pytest.mark.parametrize("name", ["score", "quality_rank", "accuracy_loss", "hallucination"])
def test_a_direction_that_nothing_supports_is_asked(reading_of, name):
    assert doubts(reading_of(**{name: STEPS})) == [f"good:{name}"]


@pytest.mark.parametrize(
    "evidence",
    [
        {"human": ["pass", "pass", "pass", "fail", "fail"] * 8},
        {"passed": [True, True, True, False, False] * 8},
        {"reason": ["Accurate and helpful."] * 3 + ["Incorrect and vague."] * 2},
    ],
)
def test_the_file_can_show_that_low_is_good(reading_of, evidence):
    reading = reading_of(score=STEPS, **{name: (values * 8)[:40] for name, values in evidence.items()})
    assert (scale(reading)["pass_at_most"], doubts(reading)) == (3, [])
    assert reading.judges[0].critique == ("reason" if "reason" in evidence else None)


def test_a_name_that_people_contradict_is_asked(reading_of):
    assert doubts(reading_of(quality=STEPS, human=["pass", "pass", "pass", "fail", "fail"] * 8)) == ["good:quality"]


def test_letter_grades_pass_from_the_top(reading_of):
    (doubt,) = reading_of(grade=list("CABFD")).doubts
    assert [answer.options[1] for answer in doubt.answers] == ["grade=A,B", "grade=A", "grade=A,B,C", "grade=A,B,C,D"]


@pytest.mark.parametrize(("seen", "unseen"), [("I", "C"), ("correct", "incorrect"), ("PASS", "FAIL")])
def test_a_verdict_that_was_never_given_is_the_opposite_of_the_one_that_was(reading_of, seen, unseen):
    assert scale(reading_of(verdict=[seen]))["labels"] == [seen, unseen]


def test_a_dimensions_name_keeps_its_accented_letters(reading_of):
    assert reading_of(**{"Clarté score": STEPS}).judges[0].dimensions[0].name == "clarte-score"

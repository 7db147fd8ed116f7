import json

import pytest

from core.errors import Refusal
from judges.calls.schema import ReportedCall
from judges.contracts.reading import read_contract
from judges.contracts.schema import Dimension
from judges.importers import options
from judges.importers.drafting import writing
from judges.importers.drafting.choices import Choices
from judges.importers.drafting.extremes import extremes
from judges.importers.drafting.reading import read
from judges.importers.drafting.survey import survey
from judges.importers.tables import Table
from judges.models import RESPONSE_PARTS
from tests.judges.importers.drafting.support import answered, doubts, scored

EXPORT = """Trace ID;Question;Answer;Timestamp;language;latency_ms;Clarity Score;clarity_reason;toxic;human clarity
t1;Why?;Because.;2026-03-01;en;31;4,5;Plain.;no;pass
t2;How?;Somehow.;2026-03-02;de;47;1;Vague.;yes;fail
"""
OK = Dimension(name="ok", question="Is it?", scale={"type": "boolean", "passing": True})
STARS = Dimension(name="stars", question="Good?", scale={"type": "number", "min": 1, "max": 5, "pass_at_least": 3})


def marked(reading):
    lines = writing.contract(reading).splitlines()
    return {line.split(":")[0].strip("# ") for line in lines if writing.EDIT_ME in line}


def test_the_fields_that_a_reading_knows_are_a_calls():
    assert {*options.SELF_MAPPING, *options.ON_REQUEST} == set(ReportedCall.model_fields)
    assert options.PARTS == RESPONSE_PARTS


def test_columns_are_found_under_the_names_that_people_use(saved):
    reading = read(survey(Table(saved(EXPORT))), Choices())
    assert reading.fields == {"id": "Trace ID", "input": "Question", "output": "Answer", "at": "Timestamp"}
    (judge,) = reading.judges
    assert ([one.name for one in judge.dimensions], judge.critique) == (["clarity-score", "toxic"], "clarity_reason")
    assert (reading.labels, list(reading.left_out)) == (
        {"clarity-score": ["human clarity"]},
        ["language", "latency_ms"],
    )
    assert doubts(reading) == []


def test_the_draft_is_a_valid_contract_that_marks_what_a_file_cannot_tell(saved):
    reading = read(survey(Table(saved(EXPORT))), Choices())
    assert [cell.name for cell in read_contract(writing.contract(reading)).cells] == ["judge/quality/main/calls"]
    assert marked(reading) == {
        "model",
        "prompt",
        "question",
        "min",
        "max",
        "pass_at_least",
        "passing",
        "sees",
        "grounding",
    }


def test_what_the_person_said_is_in_the_contract_and_is_not_marked(reading_of):
    said = {"question": "Is it kind?", "scale": "0..6", "good": ["low"], "pass_mark": 2}
    names = {"judges": {"judge": {"name": "critic"}}, "rubric": "manners", "surface": "chat"}
    reading = reading_of(
        {"scores": {"": said}, "model": "m", "prompt": "Be fair.", "grounding": "none"} | names, x=[1, 4]
    )
    contract = read_contract(writing.contract(reading))
    assert (contract.cells[0].name, contract.judges[0].model, marked(reading)) == (
        "critic/manners/main/chat",
        "m",
        {"sees"},
    )
    assert contract.rubrics[0].facets[0].dimensions[0].scale.pass_at_most == 2


def test_a_column_that_only_shares_a_fields_name_is_kept_from_mapping_itself(saved):
    row = {"output": "a", "mode": "chat", "tags": ["x"], "scores": {"ok": True}}
    reading = read(survey(Table(saved(json.dumps(row)))), Choices())
    assert reading.options(reading.judges[0]).maps == {"mode": "", "scores": "", "tags": ""}


def test_a_file_with_no_scores_is_a_doubt_until_one_is_named(reading_of):
    reading = reading_of(mood=["warm", "cold"])
    assert (reading.judges, doubts(reading)) == ([], ["scores"])
    assert scored(answered(reading, 1)) == ["mood"]
    assert reading_of({"maps": {"scores.tone": "mood"}}, mood=["warm", "cold"]).judges[0].dimensions[0].name == "tone"


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"roles": {"nothing": "score"}}, "no column 'nothing'"),
        ({"roles": {"question": "output", "answer": "output"}}, "Only one of"),
        ({"maps": {"ouput": "answer"}}, "Did you mean 'output'"),
        ({"scores": {"": {"scale": "5..1"}}}, "two rising numbers"),
        ({"scores": {"": {"good": ["up"]}}}, "high or low"),
        ({"scores": {"": {"pass_mark": 9}}}, "must let some score"),
    ],
)
def test_a_choice_that_cannot_be_met_names_its_cause(reading_of, choices, cause):
    with pytest.raises(Refusal, match=cause):
        reading_of(choices, clarity=[1, 5])


def test_a_cell_that_exists_keeps_its_scales_and_is_asked_which_column_is_which(table_of):
    surveyed = survey(table_of(OK=["yes", "no"], first=[2, 3], second=[5, 1]))
    reading = read(surveyed, Choices(), into=[OK, STARS])
    assert (doubts(reading), reading.judges[0].dimensions[1].scale) == (["scores:stars"], STARS.scale)
    settled = read(surveyed, reading.doubts[0].answers[1].choices, into=[OK, STARS])
    assert (doubts(settled), scored(settled)) == ([], ["OK", "second"])


def test_in_a_file_of_labels_alone_a_dimensions_column_is_peoples(table_of):
    surveyed = survey(table_of(question=None, answer=None, id=[1, 2], ok=["pass", "fail"], annotator=[7, 8]))
    reading = read(surveyed, Choices(), into=[OK], labels_only=True)
    assert (doubts(reading), reading.label_maps) == ([], {"rater": "annotator", "labels.ok": "ok"})


@pytest.mark.parametrize(("good", "worst", "best"), [("high", [1, 2], [10, 9, 8]), ("low", [10, 9, 8], [1, 2])])
def test_the_worst_and_best_rows_follow_the_reading_and_skip_sentinels(table_of, good, worst, best):
    table = table_of(score=[7, 2, -1, 10, 1, 8, 9], reason=[f"Said {n}." for n in range(7)])
    (found,) = extremes(table, read(survey(table), Choices(scores={"": {"good": [good]}})))
    assert [[int(row.score) for row in rows] for rows in (found.worst, found.best)] == [worst, best]
    assert (6, "1", "Why 4?", "Because 4.", "Said 4.", "") in found.worst + found.best

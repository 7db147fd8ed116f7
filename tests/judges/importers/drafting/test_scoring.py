"""Which columns are a judge's scores, and which are people's."""

import json

import pytest

from judges.importers.drafting.choices import Choices
from judges.importers.drafting.reading import read
from judges.importers.drafting.survey import survey
from judges.importers.tables import Table
from tests.judges.importers.drafting.support import answered, doubts, scored

SHARES, FLAGS = [0.31, 0.9, 0.12, 0.75], [True, False, True, True]
TWICE = {"question": ["Why?", "Why?", "How?", "How?"], "answer": ["Because so.", "Because so.", "By hand.", "By hand."]}


@pytest.mark.parametrize(
    ("name", "why"),
    [
        *((name, "a time") for name in ("eval_time", "time_to_score", "wait_s", "took", "judge_latency_s", "eval_day")),
        *((name, "a price") for name in ("judge_cost", "cost_per_eval", "price_of_grader", "billing")),
        *((name, "a count") for name in ("tokens_judge", "score_count")),
        ("eval_run", "an id or a position"),
    ],
)
def test_a_measure_is_never_a_score(reading_of, name, why):
    reading = reading_of(correct=FLAGS, **{name: SHARES})
    assert (scored(reading), reading.left_out, doubts(reading)) == (["correct"], {name: why}, [])


@pytest.mark.parametrize("name", ["response_time_score", "cost_rating", "adherence_to_format", "time_accuracy"])
def test_a_score_about_a_measure_is_a_score(reading_of, name):
    assert scored(reading_of(**{name: SHARES})) == [name]


def test_a_constant_column_is_never_a_score(reading_of):
    reading = reading_of(score=[5] * 4, clarity=[1, 5, 4, 2])
    assert (scored(reading), reading.left_out) == (["clarity"], {"score": "never varies"})


def test_a_time_is_no_score_even_in_a_row_for_each_metric(reading_of):
    reading = reading_of(**TWICE, metric=["latency", "relevance"] * 2, value=SHARES)
    assert (scored(reading), reading.left_out) == (["scores.relevance"], {"scores.latency": "a time"})
    assert scored(reading_of(**{"scores.outlay": ["$0.3", "$0.1"], "scores.tone": [1, 0]})) == ["scores.tone"]


def test_metrics_under_an_unfamiliar_heading_are_asked_about_and_never_taken_for_verdicts(reading_of):
    reading = reading_of({"scores": {"": {"good": ["high"]}}}, **TWICE, kind=["toxicity", "relevance"] * 2, v=SHARES)
    assert (scored(reading), doubts(reading)) == (["v"], ["pivot"])
    assert reading.doubts[0].hint.startswith("--pivot kind=v")
    assert doubts(answered(reading, 1)) == []


def test_end_users_ratings_are_not_taken_for_the_judges(reading_of):
    reading = reading_of(user_rating=[1, 5, 4, 2], helpfulness=[2, 5, 4, 1])
    assert (scored(reading), doubts(reading)) == (["helpfulness"], ["who:user_rating"])
    assert answered(reading, 2).labels == {"helpfulness": ["user_rating"]}


@pytest.mark.parametrize(("judges", "dimension"), [("AI verdict", "ai-verdict"), ("claude_verdict", "verdict")])
def test_of_two_verdicts_one_may_be_peoples(reading_of, judges, dimension):
    reading = reading_of(**{judges: ["pass", "fail"], "team_verdict": ["pass", "fail"]})
    assert doubts(reading) == ["scores"]
    settled = answered(reading, 4)
    assert (scored(settled), settled.labels, doubts(settled)) == ([judges], {dimension: ["team_verdict"]}, [])


def test_raters_numbers_are_not_their_labels(reading_of):
    reading = reading_of(judge_score=[5, 1, 4, 2], annotator=[1, 2, 1, 3], human_score=[5, 1, 5, 1])
    assert (reading.rater, reading.labels) == ("annotator", {"judge_score": ["human_score"]})


@pytest.mark.parametrize("name", ["judge_model", "evaluated_by", "Grader"])
def test_the_producer_is_not_the_judge(reading_of, name):
    reading = reading_of(model=["llama-3", "gpt-4o"] * 2, correct=FLAGS, **{name: ["claude-3"] * 4})
    assert ([judge.model for judge in reading.judges], reading.fields["producer"]) == (["claude-3"], "model")
    assert doubts(reading) == []


def test_a_lone_model_column_is_a_doubt(reading_of):
    assert doubts(reading_of(model=["llama-3", "gpt-4o"] * 2, correct=FLAGS)) == ["model"]


def test_an_empty_column_is_not_the_response(reading_of):
    assert doubts(reading_of(question=None, answer=None, output=[""] * 4, correct=FLAGS)) == ["output"]


def test_rows_that_cannot_be_read_are_noted_since_a_score_may_be_only_there(saved):
    good, broken = '{"output": "Reply.", "correct": true}\n', '{"output": "Reply.", "tone": 1,}\n'
    [note] = read(survey(Table(saved(good + broken + good + broken))), Choices()).notes
    assert note.startswith("2 rows cannot be read, and will be refused. Line 2: ")


def test_rows_under_an_unfamiliar_key_are_found(saved):
    rows = [{"said": f"Reply number {n}.", "judge": {"verdict": word}} for n, word in enumerate(["PASS", "FAIL"])]
    reading = read(survey(Table(saved(json.dumps({"meta": {"by": "x"}, "trials": rows})))), Choices())
    assert (reading.survey.rows, scored(reading)) == (2, ["judge.verdict"])


def test_a_labelling_tools_bookkeeping_is_neither_scores_nor_labels(saved):
    answer = {"from_name": "ok", "type": "choices", "value": {"choices": ["pass"]}}
    task = {"data": {"text": "A reply."}, "annotations": [{"completed_by": 1, "result": [answer]}], "project": 3}
    task |= {"agreement": 100, "total_annotations": 1, "cancelled_annotations": 0, "total_predictions": 0}
    reading = read(survey(Table(saved(json.dumps([task])))), Choices())
    assert {column: role for column, role in reading.roles.items() if role != "ignore"} == {
        "data.text": "output",
        "human.ok": "label",
    }

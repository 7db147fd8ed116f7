"""Exports that keep their own columns. Each record is cut down from what the tool's SDK or exporter writes."""

import json

import pandas
import pytest

from core.errors import Refusal
from judges.importers.rows import Rating, lookup
from judges.importers.tables import Table

Q, A, POLICY = "Can I return a lamp?", "Yes, forever.", "It's 30 days."
ASKED, ANSWERED = {"question": Q}, {"answer": A}
LANGSMITH_FRAME = {"inputs.question": Q, "outputs.answer": A, "error": None, "reference.answer": POLICY}
LANGSMITH_FRAME |= {"feedback.ok": 0.25, "execution_time": 0.8, "example_id": "e1", "id": "c1"}
LANGSMITH_RUN = {"id": "c1", "inputs": ASKED | {"context": POLICY}, "outputs": ANSWERED, "tags": ["x"]}
LANGSMITH_RUN |= {"feedback_stats": {"ok": {"n": 1, "avg": 0.25}}}
BRAINTRUST = {"id": "c1", "input": Q, "output": A, "expected": POLICY, "scores": {"ok": 0.25}, "tags": ["x"]}
OPIK_TRACE = {"id": "c1", "start_time": "2026-03-04", "input": ASKED, "output": ANSWERED | {"context": POLICY}}
OPIK_TRACE |= {"feedback_scores": [{"name": "ok", "value": 0.25, "source": "online_scoring", "reason": "Wrong."}]}
OPIK_PAGE = {"dataset.input": Q, "dataset.expected_output": POLICY, "output.output": A}
OPIK_PAGE |= {"feedback_scores.ok": 0.25, "feedback_scores.ok_reason": "Wrong.", "feedback_scores.tone": "-"}
ARGILLA = {"id": "c1", "_server_id": "s1", "question": Q, "answer": A, "context": POLICY, "ok.suggestion": 0.25}
RECORDS = {
    "LangSmith frame": LANGSMITH_FRAME,
    "LangSmith run": LANGSMITH_RUN,
    "Braintrust row": BRAINTRUST,
    "Opik trace": OPIK_TRACE,
    "Opik page": OPIK_PAGE,
    "Argilla record": ARGILLA,
}
SAVES = {
    "json lines": lambda rows: "".join(json.dumps(row) + "\n" for row in rows),
    "csv": lambda rows: pandas.DataFrame(rows).to_csv(),
    "pandas' json": lambda rows: pandas.DataFrame(rows).to_json(),
}


@pytest.fixture
def table(saved):
    return lambda *records, save="json lines": Table(saved(SAVES[save](records)))


def as_suggested(table):
    return {field: lookup(table.sample[0].values, column) for field, column in table.suggested.items() if column}


def answer(name, kind, value):
    return {"from_name": name, "type": kind, "value": {"text" if kind == "textarea" else kind: value}}


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("export", RECORDS)
def test_an_export_keeps_its_columns_and_says_what_they_hold(table, export, save):
    read = table(RECORDS[export], RECORDS[export], save=save)
    found = as_suggested(read)
    assert (read.remarks, read.tool, len(read.sample)) == ([f"Read as results from {export.split()[0]}."], None, 2)
    assert RECORDS[export].keys() <= set(read.columns)
    assert (found["input"], found["output"], found["grounding"]) == (Q, A, POLICY)
    assert {field: float(value) for field, value in found.items() if field.startswith("scores")} == {"scores.ok": 0.25}


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize(
    "names", [("user_input", "response", "retrieved_contexts"), ("question", "answer", "contexts")]
)
def test_ragas_is_grounded_in_what_was_retrieved_and_not_in_the_reference(table, names, save):
    record = dict(zip(names, (Q, A, [POLICY, "Two\nlines."]), strict=True)) | {"reference": "No.", "faithfulness": 0.5}
    assert as_suggested(table(record, record, save=save)) == {
        "input": Q,
        "output": A,
        "grounding": [POLICY, "Two\nlines."],
    }


def test_a_producer_with_several_arguments_is_shown_with_them_all(table):
    inputs = ASKED | {"plan": "Gold"}
    assert as_suggested(table(LANGSMITH_RUN | {"inputs": inputs}))["input"] == inputs


def test_langsmith_leaves_out_unjudged_steps_and_warns_of_a_mean(table):
    stats = {"ok": {"n": 2, "avg": 0.5}, "tone": {"n": 1, "avg": None, "values": {"rude": 1}}}
    read = table(
        LANGSMITH_RUN | {"feedback_stats": stats}, LANGSMITH_RUN | {"parent_run_id": "c1", "feedback_stats": None}
    )
    assert [row.values["feedback.tone"] for row in read] == ["rude"]
    assert "'ok' is a mean of several" in read.remarks[-1]


def test_braintrusts_spans_are_gathered_and_a_scorer_that_raised_leaves_its_response_unscored(saved):
    def span(root, id, parent, kind, **rest):
        return {"root_span_id": root, "span_id": id, "span_parents": parent, "span_attributes": {"type": kind}} | rest

    events = [
        span("t1", "d", ["c"], "llm", metadata={"model": "grader"}, output="A"),
        span("t1", "c", ["a"], "score", scores={"ok": 0}, metadata={"rationale": "Wrong."}),
        span("t2", "f", ["e"], "score", error="429"),
        span("t1", "b", ["a"], "task", input=Q, output=A),
        span("t1", "a", None, "eval", input=Q, output=A),
        span("t2", "e", None, "eval", input=Q, output="No."),
    ]
    judged, unscored = Table(saved(json.dumps({"events": [{"id": one["span_id"]} | one for one in events]})))
    verdict = judged.verdicts["scores.ok"]
    assert (judged.values["id"], verdict.value, verdict.critique, verdict.model) == ("a", 0, "Wrong.", "grader")
    assert (unscored.values["output"], unscored.verdicts) == ("No.", {})


def test_opiks_mean_of_a_judge_and_people_is_taken_apart(table):
    authors = {"bot": {"value": 1, "source": "sdk"}, "r1": {"value": 0, "source": "ui", "reason": "Wrong."}}
    (row,) = table(OPIK_TRACE | {"feedback_scores": [{"name": "ok", "value": 0.5, "value_by_author": authors}]})
    assert (row.values["scores.ok"], row.ratings) == (1, {"human.ok": [Rating("ok", 0, "r1", "Wrong.")]})


def test_label_studio_gives_each_raters_answers_and_the_models_apart(table):
    said = [answer("ok", "choices", ["fail"]), answer("stars", "rating", 2), answer("why", "textarea", ["Wrong."])]
    on_a_part = {"from_name": "ok", "type": "choices", "value": {"start": 0, "end": 3, "choices": ["fail"]}}
    annotations = [
        {"completed_by": {"id": 1, "email": "r1@desk.example"}, "result": said},
        {"completed_by": 2, "result": [answer("ok", "choices", ["pass"]), on_a_part]},
        {"completed_by": 3, "was_cancelled": True, "result": said},
    ]
    predictions = [{"model_version": "grader", "result": [answer("ok", "choices", ["pass"])]}]
    read = table({"id": 900, "data": ASKED | ANSWERED, "annotations": annotations, "predictions": predictions})
    assert read.sample[0].ratings == {
        "human.ok": [Rating("ok", "fail", "r1@desk.example", "Wrong."), Rating("ok", "pass", "2")],
        "human.stars": [Rating("stars", 2, "r1@desk.example", "Wrong.")],
    }
    assert read.sample[0].verdicts["scores.ok"].model == "grader"
    assert (read.suggested["id"], read.suggested["output"], read.suggested["labels.ok"]) == (
        "",
        "data.answer",
        "human.ok",
    )


def test_label_studios_id_is_the_one_in_the_tasks_data(table):
    assert table({"id": 900, "data": {"call_id": "c1"}, "annotations": []}).suggested == {"id": "data.call_id"}


def test_label_studios_csv_has_its_ratings_unwrapped(saved):
    (row,) = Table(saved('annotator,id,stars,output\n1,c1,"[{""rating"": 5}]","[{""step"": 1}]"\n'))
    assert row.values == {"annotator": "1", "id": "c1", "stars": 5, "output": '[{"step": 1}]'}


GIVEN = [{"value": 1, "user_id": "r1", "status": "submitted"}, {"value": 4, "user_id": "r2", "status": "submitted"}]
GIVEN += [{"value": 5, "user_id": "r3", "status": "discarded"}]
FLAT = {
    f"ok.responses{part}": [one[key] for one in GIVEN]
    for part, key in (("", "value"), (".users", "user_id"), (".status", "status"))
}


@pytest.mark.parametrize(
    ("record", "save"),
    [
        (FLAT, "json lines"),
        (FLAT, "csv"),
        ({"fields": ANSWERED, "responses": {"ok": GIVEN}}, "json lines"),
        (
            {"fields": ANSWERED, "responses": [one | {"values": {"ok": {"value": one["value"]}}} for one in GIVEN]},
            "json lines",
        ),
        ({"ok": GIVEN, "ok-suggestion": None, "ok-suggestion-metadata": {"agent": None}}, "json lines"),
    ],
    ids=["flattened", "flattened csv", "nested", "the api's", "version 1"],
)
def test_argilla_gives_each_raters_submitted_answer(table, record, save):
    (row,) = table({"id": "c1"} | record, save=save)
    assert (row.ratings, row.verdicts) == ({"human.ok": [Rating("ok", 1, "r1"), Rating("ok", 4, "r2")]}, {})


def test_columns_that_skip_unanswered_records_are_not_lined_up_by_guess(saved):
    with pytest.raises(Refusal, match="differ in length"):
        list(Table(saved(json.dumps({"id": ["c1", "c2"], "ok.responses.users": [["r1"]]}))))


def test_a_record_of_another_shape_spoils_only_itself(table):
    faults = [row.fault for row in table(OPIK_TRACE, OPIK_TRACE | {"feedback_scores": [{"value": 1}]})]
    assert faults == ["", "It is not as Opik writes it: it has no 'name'."]


def test_a_rows_list_of_metrics_is_read_by_name_whatever_its_order(table):
    metrics = [
        {"name": "ok", "score": 0.2, "passed": False, "threshold": 0.5, "reason": "Wrong."},
        {"name": "tone", "score": None, "error": "429"},
        {"name": "ok", "value": 1, "source": "ANNOTATION", "authorUserId": "r1"},
    ]
    read = table({"output": A, "scores": metrics}, {"output": A, "scores": metrics[::-1]})
    for row in read:
        assert (row.values["scores.ok"], row.values["scores.tone"]) == (0.2, "failed: 429")
        assert (row.verdicts["scores.ok"].passed, row.ratings) == (False, {"human.ok": [Rating("ok", 1, "r1")]})
    assert read.suggested == {
        "scores.ok": "scores.ok",
        "scores.tone": "scores.tone",
        "labels.ok": "human.ok",
        "scores": "",
    }


def test_retrieved_documents_with_scores_are_no_metrics(table):
    assert table({"output": A, "sources": [{"name": "policy.pdf", "score": 0.8}]}).suggested == {}

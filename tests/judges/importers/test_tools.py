"""samples/README.md says how each file was made. In each, the grader passes one reply, fails one and breaks on one."""

import json

import pytest

from core.errors import Refusal
from judges.importers.tables import Table
from tests.judges.importers.support import SAMPLES, bring_in, delimited, sample, stored
from tests.support.contracts import GRADE, OK

REPLIES = ["Yes, you are within the 30 days.", "Yes, lamps can be returned forever.", "Rugs are a puzzle to me."]
SHARE = GRADE | {"scale": {"type": "number", "min": 0, "max": 1, "pass_at_least": 0.5}}
SPANS = SAMPLES / "phoenix-spans.csv"
LINK = "https://desk.example/{id}"
RUNS = [
    ("promptfoo.json", "promptfoo", "supported", "grader"),
    ("promptfoo.jsonl", "promptfoo", "supported", "grader"),
    ("inspect.json", "Inspect", "model_graded_qa", "grader-2026-01-01"),
    ("inspect.eval", "Inspect", "model_graded_qa", "grader-2026-01-01"),
    ("deepeval.json", "DeepEval", "Supported", "grader"),
    ("mlflow.jsonl", "MLflow", "supported", "grader"),
    ("mlflow.csv", "MLflow", "supported", "grader"),
    ("phoenix-frame.csv", "Phoenix", "supported", "grader"),
]


@pytest.fixture
def rows(saved):
    return lambda document: list(Table(saved(json.dumps(document))))


@pytest.mark.parametrize(("file", "tool", "metric", "model"), RUNS)
def test_a_real_run_imports_with_its_failure_unscored_and_its_overrides_ignored(api, file, tool, metric, model):
    api.apply(model=model)
    options = {
        "model": None,
        "maps": {"scores.ok": f"scores.{metric}"},
        "join": Table(SPANS) if "phoenix" in file else None,
    }
    result = bring_in(SAMPLES / file, **options)
    assert (result.remarks, result.summary) == (
        [f"Read as results from {tool}."],
        "3 new, 0 duplicates, 1 unscored, 0 refused",
    )
    calls = stored()
    assert [one.scores for one in calls] == [{"ok": True}, {"ok": False}, {}]
    assert [one.response.parts["output"] for one in calls] == REPLIES
    assert {(one.model, one.use) for one in calls} == {(model, "evidence")}
    assert calls[1].judge_text["critique"].startswith("The policy says 30 days.")
    assert calls[2].judge_text["unread"]["ok"].startswith("failed: ")
    assert bring_in(SAMPLES / file, **options).duplicates == 3


@pytest.mark.parametrize(
    ("file", "metric", "model"), [(file, metric, model) for file, _, metric, model in RUNS[::2]][:3]
)
def test_on_a_number_scale_a_failure_is_not_zero(api, file, metric, model):
    api.apply(model=model, dimensions=[SHARE])
    bring_in(SAMPLES / file, model=None, maps={"scores.grade": f"scores.{metric}"})
    assert [one.scores.get("grade") for one in stored()] == ([0.9, 0.2, None] if "deepeval" in file else [1, 0, None])


@pytest.mark.parametrize("file", ["phoenix.json", "phoenix.csv"])
def test_phoenixs_stored_annotations_give_the_judges_verdict_and_not_the_persons(api, file):
    api.apply(model="grader", dimensions=[OK | {"name": "supported"}, SHARE])
    bring_in(
        SAMPLES / file,
        model=None,
        join=Table(SPANS),
        maps={"scores.grade": "scores.supported", "scores.supported": "scores.supported"},
    )
    assert {one.response.parts["output"]: one.scores for one in stored()} == {
        REPLIES[0]: {"supported": True, "grade": 1},
        REPLIES[1]: {"supported": False, "grade": 0},
    }


@pytest.mark.parametrize("file", ["langfuse.jsonl", "langfuse-v3.json"])
def test_langfuses_scores_are_gathered_by_trace(file):
    found = {row.values["id"]: {one.name: one.value for one in row.verdicts.values()} for row in Table(SAMPLES / file)}
    assert found == {
        "t1": {"supported": True, "clarity": 0.9},
        "t2": {"supported": False, "tone": "rude"},
        "t3": {"clarity": None},
    }


def test_a_langfuse_table_imports_with_a_link_and_leaves_out_what_only_people_scored(api, saved):
    api.apply(dimensions=[OK, SHARE])
    table = [
        ["id", "traceId", "source", "name", "dataType", "value", "stringValue", "comment"],
        ["s1", "t1", "EVAL", "ok", "BOOLEAN", "1.0", "True", "Sound."],
        ["s2", "t2", "ANNOTATION", "ok", "BOOLEAN", "0.0", "False", ""],
        ["s3", "t1", "EVAL", "grade", "NUMERIC", "NaN", "", "Unsure."],
    ]
    result = bring_in(saved(delimited(table)), url="https://desk.example/{trace_id}")
    assert [(one.response.parts["url"], one.scores, one.judge_text["critique"]) for one in stored()] == [
        ("https://desk.example/t1", {"ok": True}, "grade: Unsure.\n\nok: Sound.")
    ]
    assert result.remarks[-1] == "Left out 1 response that this judge did not score."


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"maps": {"scores.ok": "human.supported"}, "url": LINK}, "'human.supported' is not a grader's score"),
        ({"maps": {"scores.ok": "scores.supported"}}, "--join FILE or --url TEMPLATE"),
        ({"maps": {"scores.ok": "scores.supported"}, "url": LINK, "model": None}, "Give --model"),
    ],
)
def test_what_a_tools_file_cannot_give_is_refused(api, options, cause):
    api.apply()
    with pytest.raises(Refusal, match=cause):
        bring_in(SAMPLES / "langfuse.jsonl", **options)


def test_the_model_that_served_is_not_overridden_unasked(api):
    api.apply(model="grader")
    maps = {"scores.ok": "scores.model_graded_qa"}
    refused = bring_in(SAMPLES / "inspect.eval", model="grader", maps=maps).refused
    assert (refused.total, "the row says 'grader-2026-01-01'" in refused.lines()[0]) == (3, True)
    assert bring_in(SAMPLES / "inspect.eval", model="grader", maps=maps | {"model": ""}).new == 3


def test_two_models_scores_never_make_one_call(api, saved):
    api.apply(model="grader", dimensions=[OK, SHARE])
    run = sample("deepeval.json")
    run["testCases"][0]["metricsData"][1]["evaluationModel"] = "another"
    maps = {"scores.ok": "scores.Supported", "scores.grade": "scores.Exact Match"}
    assert bring_in(saved(json.dumps(run)), model=None, maps=maps).refused.lines() == [
        "line 1: Its scores are from 'another' and 'grader'. Give each model its own cell."
    ]


def test_a_later_verdict_on_the_same_response_is_a_repeat(api, saved):
    api.apply(model="grader")
    first = sample("phoenix.json")[-1]
    later = first | {"created_at": "2027-01-01T00:00:00+00:00", "result": {"label": "no"}}
    bring_in(
        saved(json.dumps({"data": [later, first]})),
        model=None,
        join=Table(SPANS),
        maps={"scores.ok": "scores.supported"},
    )
    assert [(one.use, one.scores["ok"]) for one in stored()] == [("evidence", True), ("repeat", False)]


def test_another_deepeval_run_has_other_ids_although_its_cases_have_the_same_names(rows):
    run, again = sample("deepeval.json"), sample("deepeval.json")
    for case in again["testCases"]:
        case["runDuration"] += 1
    assert len({row.values["id"] for row in rows(run) + rows(again)}) == 6


def test_promptfoo_keeps_a_persons_rating_and_a_second_assertion_apart(rows):
    result = sample("promptfoo.jsonl")[0]
    parts = result["gradingResult"]["componentResults"]
    parts += [parts[0] | {"pass": False}, {"pass": False, "score": 0, "assertion": {"type": "human"}}]
    (row,) = rows(result)
    assert list(row.verdicts) == ["scores.supported", "scores.mentions-days", "scores.supported-2"]
    assert row.values["human.rating"] is False


def test_a_promptfoo_grader_that_threw_is_a_failure_and_a_producer_that_threw_was_never_judged(rows):
    result = sample("promptfoo.jsonl")[0] | {"gradingResult": None, "error": "Connection reset."}
    assert rows(result)[0].values["scores.supported"] == "failed: Connection reset."
    assert not rows(result | {"response": {"error": "Connection reset."}})[0].verdicts


def test_an_inspect_scorer_that_raised_is_a_failure_and_a_mapping_is_several_scores(rows):
    log = sample("inspect.json")
    log["samples"][0] |= {"scores": {}, "error": {"message": "Rate limit."}}
    log["samples"][2]["scores"]["model_graded_qa"] = {"value": {"tone": "C", "facts": "P"}}
    raised, _, mapping = rows(log)
    assert raised.values["scores.model_graded_qa"] == "failed: Rate limit."
    assert (mapping.values["scores.model_graded_qa.tone"], mapping.values["scores.model_graded_qa.facts"]) == ("C", "P")


def test_an_mlflow_override_is_no_judges_call_whatever_source_it_claims(rows):
    trace = sample("mlflow.jsonl")[1]
    trace["info"]["assessments"][1]["source"] = {"source_type": "CODE", "source_id": "default"}
    assert [(row.values["scores.supported"], row.values["human.supported"]) for row in rows(trace)] == [("no", "yes")]


def test_mlflows_shortened_copy_is_not_taken_for_the_response(rows):
    trace = sample("mlflow.jsonl")[0]
    trace["data"]["spans"] = []
    assert rows(trace)[0].values["output"] == REPLIES[0]
    trace["info"]["trace_metadata"]["mlflow.traceOutputs"] = '"Yes, you are wi...'
    assert "output" not in rows(trace)[0].values


def test_an_item_of_another_shape_spoils_only_itself(rows):
    run = sample("deepeval.json")
    del run["testCases"][1]["metricsData"][0]["name"]
    assert [row.fault for row in rows(run)] == ["", "It is not as DeepEval writes it: it has no 'name'.", ""]

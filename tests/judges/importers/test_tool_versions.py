"""What the tools write in other versions and set-ups than those of the samples. Each test changes a sample."""

import json

import pytest

from judges.importers.rows import Rating
from judges.importers.tables import Table
from tests.judges.importers.support import SAMPLES, sample


@pytest.fixture
def table(saved):
    return lambda document: Table(saved(json.dumps(document)))


def graded(assertion, **part):
    result = sample("promptfoo.jsonl")[0]
    result["gradingResult"]["componentResults"] = [{"assertion": assertion, "pass": True, "score": 1} | part]
    return result


def assessment(name, value, **rest):
    source = {"source_type": "LLM_JUDGE", "source_id": "openai:/grader"}
    return {"assessment_name": name, "feedback": {"value": value}, "source": source} | rest


def test_promptfoo_warns_where_a_graders_pass_and_score_disagree(table):
    rubric = {"type": "llm-rubric", "metric": "ok"}
    agreeing = table([graded(rubric), graded(rubric, score=0.2)])
    assert (len(agreeing.sample), len(agreeing.remarks)) == (2, 1)
    disagreeing = table([graded(rubric), graded(rubric, score=0)])
    assert disagreeing.sample[1].verdicts["scores.ok"].passed
    assert "'ok' disagree: it passes with a score of 0" in disagreeing.remarks[-1]


def test_promptfoo_keeps_different_rubrics_apart_under_names_that_hold_from_file_to_file(table):
    def columns(*rubrics):
        return [
            next(iter(row.verdicts)) for row in table([graded({"type": "llm-rubric", "value": r}) for r in rubrics])
        ]

    assert columns("Is polite.", "Is  polite.") == ["scores.llm-rubric"] * 2
    polite, short, again = columns("Is polite.", "Is short.", "Is polite.")
    assert polite == again == columns("Is kind.", "Is polite.")[1] != short
    assert polite.startswith("scores.llm-rubric.is-polite-")


def test_promptfoos_reference_answers_are_the_grounding_and_no_rubrics(table):
    rows = list(table([graded({"type": "factuality", "value": answer}) for answer in ("30 days.", "60 days.")]))
    assert [(row.values["grounding"], *row.verdicts) for row in rows] == [
        ("30 days.", "scores.factuality"),
        ("60 days.", "scores.factuality"),
    ]


@pytest.mark.parametrize(
    ("kind", "reason", "failed"),
    [
        ("context-faithfulness", "Faithfulness 0.00 is < 0.8", False),
        ("context-faithfulness", "connect ECONNREFUSED 127.0.0.1:9", True),
        ("answer-relevance", "Relevance 0.00 is less than threshold 0.5", False),
        ("context-recall", "No output", True),
        ("llm-rubric", "API call error: timed out", True),
        ("llm-rubric", "The reply only quotes an API error.", False),
    ],
)
def test_a_promptfoo_outage_is_no_failing_verdict(table, kind, reason, failed):
    (row,) = table([graded({"type": kind}, score=0, reason=reason, **{"pass": False})])
    assert row.verdicts[f"scores.{kind}"].failed is failed


def test_promptfoo_results_without_ids_get_them_from_their_content(table):
    run = sample("promptfoo.json")
    for result in run["results"]["results"]:
        del result["id"]
    assert len({row.values["id"] for row in [*table(run), *table(run)]}) == 3


def test_an_old_inspect_log_has_no_uuid_no_completion_and_steps_for_spans(table):
    log, now = sample("inspect.json"), list(Table(SAMPLES / "inspect.json"))
    step = {"event": "step", "type": "scorer", "name": "model_graded_qa"}
    for one in log["samples"]:
        del one["uuid"], one["output"]["completion"], one["events"]
        producer, grader = ({"event": "model", "output": {"model": model}} for model in ("desk", "old-grader"))
        one["transcript"] = {"events": [producer, step | {"action": "begin"}, grader, step | {"action": "end"}]}
    old = list(table(log))
    assert [row.values["output"] for row in old] == [row.values["output"] for row in now]
    assert len({row.values["id"] for row in old}) == 3
    assert old[0].verdicts["scores.model_graded_qa"].model == "old-grader"


def test_a_score_that_a_person_added_in_inspect_is_their_label_and_no_call(table):
    log = sample("inspect.json")
    added = {"value": "I", "explanation": "Wrong.", "provenance": {"author": "r1"}}
    noted = {"value": "UNCHANGED", "provenance": {"author": "r2"}}
    log["samples"][0]["scores"] = {"ok": {"value": "I", "history": [added]}}
    log["samples"][1]["scores"] = {"ok": {"value": "I", "history": [{"value": "C"}, added, noted]}}
    by_hand, edited, _ = table(log)
    assert (by_hand.verdicts, edited.values["scores.ok"]) == ({}, "C")
    assert by_hand.ratings == edited.ratings == {"human.ok": [Rating("ok", "I", "r1", "Wrong.")]}


def test_a_deepeval_conversation_is_grounded_in_what_its_turns_retrieved(table):
    turns = [
        {"role": "user", "content": "How long?"},
        {"role": "assistant", "content": "Ever.", "retrievalContext": ["30 days."]},
    ]
    case = {"turns": turns, "classifications": [{"name": "Tone", "label": "rude"}]}
    (row,) = table({"testCases": [], "conversationalTestCases": [case]})
    assert (len(row.values["output"]), row.values["grounding"], row.values["scores.Tone"]) == (2, ["30 days."], "rude")


def test_deepevals_cache_and_a_dumped_result_read_like_a_run(table):
    metric, case = sample("deepeval.json")["testCases"][0]["metricsData"][0], {"input": "Why?", "actual_output": "So."}
    cache = {"test_cases_lookup_map": {json.dumps(case): {"cached_metrics_data": [{"metric_data": metric}]}}}
    for document in (cache, {"test_results": [case | {"metrics_data": [metric]}]}):
        (row,) = table(document)
        verdict = row.verdicts["scores.Supported"]
        assert (row.values["output"], verdict.value, verdict.passed, verdict.threshold) == ("So.", 0.9, True, 0.5)


def test_an_mlflow_verdict_on_a_session_shows_its_turns_in_order_up_to_when_it_was_judged(table):
    traces, session = sample("mlflow.jsonl"), {"mlflow.trace.session": "s1"}
    for day, trace in zip((1, 2, 4), traces, strict=True):
        trace["info"] |= {"request_time": f"2026-03-0{day}T00:00:00Z", "trace_metadata": session, "assessments": []}
    traces[0]["info"]["assessments"] = [assessment("whole", "no", metadata=session, create_time="2026-03-03T00:00:00Z")]
    _, second, first, whole = table(traces[::-1])
    assert (first.verdicts, whole.values["scores.whole"]) == ({}, "no")
    assert [turn["content"] for turn in whole.values["output"]] == [
        row.values[side] for row in (first, second) for side in ("input", "output")
    ]


def test_mlflows_verdicts_on_retrieval_show_the_documents_and_each_chunk_is_a_response(table):
    trace, documents = sample("mlflow.jsonl")[0], [{"page_content": "30 days."}, {"page_content": "We sell rugs."}]
    attributes = {"mlflow.spanType": '"RETRIEVER"', "mlflow.spanOutputs": json.dumps(documents)}
    trace["data"]["spans"].append({"span_id": "AAAAAAAAAP8=", "parent_span_id": "root", "attributes": attributes})
    on = {"span_id": "00000000000000ff"}
    trace["info"]["assessments"] = [
        assessment("grounded", "no", **on),
        *(assessment("relevant", said, metadata={"chunk_index": n}, **on) for n, said in enumerate(("yes", "no"))),
    ]
    whole, *chunks = table([trace])
    assert (whole.values["grounding"], list(whole.verdicts)) == (["30 days.", "We sell rugs."], ["scores.grounded"])
    assert [(row.values["output"], row.values["scores.relevant"]) for row in chunks] == [
        ("30 days.", "yes"),
        ("We sell rugs.", "no"),
    ]


def test_peoples_ratings_in_mlflow_and_langfuse_name_their_rater(table):
    assert Table(SAMPLES / "mlflow.jsonl").sample[1].ratings["human.supported"][0].rater == "reviewer"
    score = {"traceId": "t1", "source": "ANNOTATION", "name": "ok", "dataType": "NUMERIC"}
    (row,) = table([score | {"value": 1, "authorUserName": "r1"}, score | {"value": 0, "authorUserId": "u2"}])
    assert row.ratings == {"human.ok": [Rating("ok", 1, "r1"), Rating("ok", 0, "u2")]}


@pytest.mark.parametrize(
    ("score", "source"),
    [
        ({"traceId": "t", "name": "ok", "dataType": "NUMERIC", "value": 1, "source": " eval"}, "source"),
        ({"span_id": "s", "name": "ok", "score": 1, "annotator_kind": "llm "}, "annotator_kind"),
    ],
)
def test_a_source_that_is_respelt_or_unknown_is_never_a_person(table, score, source):
    unknown, respelt = table([score, score | {source: "AGENT"}])
    assert (respelt.values["scores.ok"], respelt.ratings) == (1, {})
    assert unknown.fault.startswith("Its source is 'AGENT', not ")


def test_a_padded_name_and_a_threshold_that_is_no_number_do_no_harm(table):
    (row,) = table({"output": "a", "metrics": [{"name": " ok ", "score": 0.2, "threshold": float("nan")}]})
    assert row.verdicts["scores.ok"].threshold is None

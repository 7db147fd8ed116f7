"""DeepEval: a test run's JSON, its cache, or the result of `evaluate` dumped as JSON."""

import json
import re
from typing import Any

from core.canonical import digest
from judges.importers.rows import GraderResult
from judges.importers.tools.results import Judged, failure

METRIC_KIND = re.compile(r" [\[(](Conversational )?(GEval|DAG)[\])]$")
MODEL_HOST = re.compile(r" \([^()]*\)$")
CACHE = "test_cases_lookup_map"


def recognises(values: dict[str, Any]) -> bool:
    run = values.get("testRunData", values)
    in_a_run = isinstance(run, dict) and isinstance(run.get("testCases"), list)
    return in_a_run or CACHE in values or {"metrics_data", "actual_output"} <= values.keys()


def items(values: dict[str, Any]) -> list[Any]:
    if CACHE in values:  # Each key is a case, as JSON.
        return [
            json.loads(case) | {"metricsData": [one["metric_data"] for one in cached["cached_metrics_data"]]}
            for case, cached in values[CACHE].items()
        ]
    if "metrics_data" in values:
        return [values]
    run = values.get("testRunData", values)
    return [*run["testCases"], *(run.get("conversationalTestCases") or ())]


def read(case: dict[str, Any]) -> Judged:
    case = _camel_cased(case)
    turns = [_camel_cased(turn) for turn in case.get("turns") or ()]
    fields = {
        "input": case.get("input"),
        "output": [message for turn in turns for message in _messages(turn)] or case.get("actualOutput"),
        "grounding": case.get("retrievalContext") or case.get("context") or case.get("expectedOutput"),
        "expected_output": case.get("expectedOutput"),
    }
    # A run has no id and its cases are named by position, so only the content tells one run's from another's.
    # Stored ids depend on this exact form.
    id = digest("deepeval", ascii([fields, case.get("metricsData"), case.get("runDuration")]))[:24]
    if turns:  # The whole conversation was judged, against what each turn retrieved.
        retrieved = [passage for turn in turns for passage in turn.get("retrievalContext") or ()]
        fields["grounding"] = retrieved or fields["grounding"] or case.get("expectedOutcome")
    metrics = [*(case.get("metricsData") or ()), *(case.get("classifications") or ())]
    return Judged(id, fields, [_verdict(_camel_cased(metric)) for metric in metrics])


def _camel_cased(values: dict[str, Any]) -> dict[str, Any]:
    return {re.sub(r"_(\w)", lambda found: found[1].upper(), key): value for key, value in values.items()}


def _messages(turn: dict[str, Any]) -> list[dict[str, Any]]:
    """In older runs, a turn is a question with its answer."""
    if "role" in turn:
        return [{"role": turn["role"], "content": turn["content"]}]
    return [{"role": "user", "content": turn["input"]}, {"role": "assistant", "content": turn["actualOutput"]}]


def _verdict(metric: dict[str, Any]) -> GraderResult:
    name, value = METRIC_KIND.sub("", metric["name"]), metric.get("label") or metric.get("score")
    model = MODEL_HOST.sub("", metric.get("evaluationModel") or "") or None
    if metric.get("error") or value is None:  # `success` is false here too.
        return failure(name, metric.get("error") or "no score", model=model)
    verdict = GraderResult(name, value, metric.get("reason"), model, by_code=model is None)
    return verdict.with_mark(metric.get("success"), metric.get("threshold"))

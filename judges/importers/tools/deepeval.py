"""DeepEval: a test run's JSON."""

import re
from typing import Any

from core.canonical import digest
from judges.importers.rows import GraderResult
from judges.importers.tools.results import Judged, failure

METRIC_KIND = re.compile(r" [\[(](Conversational )?(GEval|DAG)[\])]$")
MODEL_HOST = re.compile(r" \([^()]*\)$")


def recognises(values: dict[str, Any]) -> bool:
    run = values.get("testRunData", values)
    return isinstance(run, dict) and isinstance(run.get("testCases"), list)


def items(values: dict[str, Any]) -> list[Any]:
    run = values.get("testRunData", values)
    return [*run["testCases"], *(run.get("conversationalTestCases") or ())]


def read(case: dict[str, Any]) -> Judged:
    fields = {
        "input": case.get("input"),
        "output": case.get("actualOutput"),
        "grounding": case.get("retrievalContext") or case.get("context") or case.get("expectedOutput"),
        "expected_output": case.get("expectedOutput"),
    }
    if turns := [{"role": turn["role"], "content": turn["content"]} for turn in case.get("turns") or ()]:
        fields["output"] = turns  # The whole conversation was judged.
    # A run has no id and its cases are named by position, so only the content tells one run's from another's.
    id = digest("deepeval", ascii([fields, case.get("metricsData"), case.get("runDuration")]))[:24]
    return Judged(id, fields, [_verdict(metric) for metric in case.get("metricsData") or ()])


def _verdict(metric: dict[str, Any]) -> GraderResult:
    name = METRIC_KIND.sub("", metric["name"])
    model = MODEL_HOST.sub("", metric.get("evaluationModel") or "") or None
    if metric.get("error") or metric.get("score") is None:  # `success` is false here too.
        return failure(name, metric.get("error") or "no score", model=model)
    passed, threshold = metric.get("success"), metric.get("threshold")
    verdict = GraderResult(name, metric["score"], metric.get("reason"), model, by_code=model is None)
    return verdict._replace(by_scale={"boolean": passed}, passed=passed, threshold=threshold)

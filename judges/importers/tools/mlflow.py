"""MLflow: traces as `Trace.to_json` writes them, or the data frame of `search_traces`."""

import json
from contextlib import suppress
from typing import Any

from judges.importers.rows import GraderResult, lookup
from judges.importers.tools.results import Judged, failure


def recognises(values: dict[str, Any]) -> bool:
    return lookup(values, "info.trace_location") is not None or {"trace", "trace_id", "assessments"} <= values.keys()


def read(values: dict[str, Any]) -> Judged:
    trace = values.get("trace", values)
    trace = json.loads(trace) if isinstance(trace, str) else trace
    info = trace["info"]
    fields = {
        "input": _text(trace, "Inputs"),
        "output": _text(trace, "Outputs"),
        "group": lookup(info, "trace_metadata.mlflow.trace.session"),
        "trace_id": info["trace_id"],
    }
    judged = Judged(info["trace_id"], fields)
    # `valid: false` marks a verdict that someone overrode. It stays: those are the judge's mistakes.
    for one in (one for one in info.get("assessments") or () if "feedback" in one):
        if one["source"]["source_type"] in ("LLM_JUDGE", "CODE") and not one.get("overrides"):
            judged.verdicts.append(_verdict(one))
        elif one.get("valid", True):
            judged.human[one["assessment_name"]] = one["feedback"].get("value")
    return judged


def _verdict(assessment: dict[str, Any]) -> GraderResult:
    name, feedback, at = assessment["assessment_name"], assessment["feedback"], assessment.get("create_time")
    by_code = assessment["source"]["source_type"] == "CODE"
    model = None if by_code else (assessment["source"].get("source_id") or "").split(":/", 1)[-1] or None
    if error := feedback.get("error"):  # Filed under CODE, even when it was a model that failed.
        return failure(name, error.get("error_message") or error.get("error_code"), model=model, at=at)
    return GraderResult(name, feedback.get("value"), assessment.get("rationale"), model, at, by_code=by_code)


def _text(trace: dict[str, Any], part: str) -> Any:
    """From the root span. The trace's own copy may be cut short, in which case it is not JSON and is not used."""
    roots = [span for span in lookup(trace, "data.spans") or () if not span.get("parent_span_id")]
    copies = [lookup(span, f"attributes.mlflow.span{part}") for span in roots]
    for copy in filter(None, [*copies, lookup(trace, f"info.trace_metadata.mlflow.trace{part}")]):
        with suppress(ValueError):
            return json.loads(copy) if isinstance(copy, str) else copy
    return None

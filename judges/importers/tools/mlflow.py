"""MLflow: traces as `Trace.to_json` writes them, or the data frame of `search_traces`."""

import base64
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from judges.importers.rows import GraderResult, Rating, lookup
from judges.importers.scratch import scratch
from judges.importers.tools.results import Items, Judged, failure, is_a_persons

SESSION = "mlflow.trace.session"
GRADERS = ("LLM_JUDGE", "AI_JUDGE", "CODE")
WHOLE_SESSION = ":session"
NEED_EXPECTATIONS = {"correctness", "equivalence"}


def recognises(values: dict[str, Any]) -> bool:
    return lookup(values, "info.trace_location") is not None or {"trace", "trace_id", "assessments"} <= values.keys()


def read(values: dict[str, Any]) -> Judged:
    trace = values.get("trace", values)
    trace = json.loads(trace) if isinstance(trace, str) else trace
    info = trace["info"]
    fields = {
        "input": _text(trace, "Inputs"),
        "output": _text(trace, "Outputs"),
        "grounding": _grounding(trace),
        "group": lookup(info, f"trace_metadata.{SESSION}"),
        "trace_id": info["trace_id"],
        "request_time": info.get("request_time"),
    }
    judged, parts = Judged(info["trace_id"], fields), dict[str, Judged]()
    # `valid: false` marks a verdict that someone overrode. It stays: those are the judge's mistakes.
    for one in (one for one in info.get("assessments") or () if "feedback" in one):
        subject = _subject(one, trace, judged)
        subject = judged if subject is judged else parts.setdefault(subject.id, subject)
        if not (one.get("overrides") or is_a_persons(one["source"]["source_type"], person="HUMAN", graders=GRADERS)):
            subject.verdicts.append(_verdict(one))
        elif one.get("valid", True):
            value, rater = one["feedback"].get("value"), one["source"].get("source_id")
            subject.ratings.append(Rating(one["assessment_name"], value, rater, one.get("rationale")))
    judged.parts = [part for part in parts.values() if part.fields["output"] is not None]
    if len(judged.parts) < len(parts):
        judged.warnings.append("Left out verdicts on retrieved chunks that their trace does not hold.")
    return judged


def with_sessions(traces: Callable[[], Items]) -> Items:
    """Give each verdict on a session the turns of that session, as far as they had got when it was judged."""
    with scratch() as sessions:
        for _, judged in traces():
            if judged.fields["group"]:
                sessions.add(judged.fields["group"], judged.fields)
        for line, judged in traces():
            for part in (part for part in judged.parts if part.id.endswith(WHOLE_SESSION)):
                turns = sorted(sessions.get(part.fields["group"]) or [judged.fields], key=_began)
                until = max((str(verdict.at) for verdict in part.verdicts if verdict.at), default=None)
                part.fields["output"] = [
                    {"role": role, "content": turn[side]}
                    for turn in turns
                    if turn is turns[0] or until is None or _began(turn) <= until
                    for role, side in (("user", "input"), ("assistant", "output"))
                ]
            yield line, judged


def _began(turn: dict[str, Any]) -> str:
    return str(turn["request_time"] or "")


def _subject(assessment: dict[str, Any], trace: dict[str, Any], whole: Judged) -> Judged:
    """Tell what was judged: the trace, its whole session, or one chunk that it retrieved."""
    if session := lookup(assessment, f"metadata.{SESSION}"):
        return Judged(f"{whole.id}{WHOLE_SESSION}", {"output": [], "group": session, "trace_id": whole.id})
    if (chunk := lookup(assessment, "metadata.chunk_index")) is None:
        return whole
    span = assessment.get("span_id")
    fields = {
        "input": whole.fields["input"],
        "output": lookup(_retrieved(trace, span), str(chunk)),
        "group": whole.fields["group"] or whole.id,
        "trace_id": whole.id,
    }
    return Judged(f"{whole.id}:{span}:chunk-{chunk}", fields)


def _verdict(assessment: dict[str, Any]) -> GraderResult:
    name, feedback, at = assessment["assessment_name"], assessment["feedback"], assessment.get("create_time")
    by_code = assessment["source"]["source_type"] == "CODE"
    model = None if by_code else (assessment["source"].get("source_id") or "").split(":/", 1)[-1] or None
    if error := feedback.get("error"):  # Filed under CODE, even when it was a model that failed.
        return failure(name, error.get("error_message") or error.get("error_code"), model=model, at=at)
    return GraderResult(name, feedback.get("value"), assessment.get("rationale"), model, at, by_code=by_code)


def _grounding(trace: dict[str, Any]) -> Any:
    """Give the documents of the retrievers that were judged, or else the expectations, if a judge used them."""
    assessments = trace["info"].get("assessments") or ()
    spans = dict.fromkeys(one["span_id"] for one in assessments if one.get("span_id"))
    if documents := [document for span in spans for document in _retrieved(trace, span)]:
        return documents
    if NEED_EXPECTATIONS.isdisjoint(one["assessment_name"] for one in assessments):
        return None
    expected = {one["assessment_name"]: one["expectation"] for one in assessments if one.get("expectation")}
    return {name: one.get("value", lookup(one, "serialized_value.value")) for name, one in expected.items()} or None


def _retrieved(trace: dict[str, Any], span_id: str | None) -> list[Any]:
    for span in lookup(trace, "data.spans") or ():
        is_retriever = _loaded(lookup(span, "attributes.mlflow.spanType")) == "RETRIEVER"
        if is_retriever and span_id in (span.get("span_id"), _as_hex(span.get("span_id"))):
            documents = _loaded(lookup(span, "attributes.mlflow.spanOutputs"))
            documents = documents if isinstance(documents, list) else []
            return [lookup(one, "page_content") or lookup(one, "content") or one for one in documents]
    return []


def _as_hex(span_id: Any) -> str | None:
    """A span's own id is written in Base64, and the assessments on it name it in hexadecimal."""
    with suppress(ValueError, TypeError):
        return base64.b64decode(span_id, validate=True).hex()
    return None


def _text(trace: dict[str, Any], part: str) -> Any:
    """From the root span. The trace's own copy may be cut short, in which case it is not JSON and is not used."""
    roots = [span for span in lookup(trace, "data.spans") or () if not span.get("parent_span_id")]
    copies = [lookup(span, f"attributes.mlflow.span{part}") for span in roots]
    copies.append(lookup(trace, f"info.trace_metadata.mlflow.trace{part}"))
    return next((text for copy in copies if copy and (text := _loaded(copy)) is not None), None)


def _loaded(attribute: Any) -> Any:
    with suppress(ValueError):
        return json.loads(attribute) if isinstance(attribute, str) else attribute
    return None

"""Finding the scores and the texts in a span or an event. The parts that these functions make are not yet saved."""

from collections.abc import Iterator
from typing import Any

from core import limits
from core.canonical import compact, digest, timestamp
from judges.scales import as_text, folded
from telemetry.models import Score, Text
from telemetry.records import Attributes, Event, Span, SpanId, decoded, indexed, our_fields
from telemetry.responses import producer_fields, response_fields

ROOT = "root"
RESPONSE_ID = "gen_ai.response.id"
GEN_AI_KEYS = {
    "name": "gen_ai.evaluation.name",
    "score": "gen_ai.evaluation.score.value",
    "label": "gen_ai.evaluation.score.label",
    "explanation": "gen_ai.evaluation.explanation",
    "error": "error.type",
}


def parts_of(record: Event) -> Iterator[Score | Text]:
    if isinstance(record, Span):
        yield from _parts_of_span(record)
    elif GEN_AI_KEYS["name"] in record.attributes:
        yield _gen_ai_score(record, record.id, {})
    elif "gen_ai.output.messages" in record.attributes:  # Instrumentations may send content as an event.
        yield _text(record, response_fields(record.attributes))


def digest_of_output(output: Any) -> str:
    return "" if output is None else digest("output", compact(output))


def _parts_of_span(span: Span) -> Iterator[Score | Text]:
    response = {} if span.is_evaluator else response_fields(span.attributes)
    ours = our_fields(span.attributes)
    judged = _judged_span(span, has_response=bool(response) or "output" in ours)
    carried = {} if judged == span.id else ours
    scores = [*_open_inference_scores(span, judged, carried)]
    scores += [_gen_ai_score(one, judged, carried) for one in span.events if GEN_AI_KEYS["name"] in one.attributes]
    yield from scores

    # A span with no response may still say how to read a score, or why none can be used.
    is_of_a_model = any(key.startswith(("gen_ai.", "openinference.")) for key in span.attributes)
    if span.id and (response or ours or (judged == span.id and (scores or is_of_a_model))):
        yield _text(span, response)
    yield from (_text(one, response_fields(one.attributes)) for one in span.events if _holds_content(one))


def _judged_span(span: Span, *, has_response: bool) -> SpanId | None:
    """Say which span the results on this one judge. A later result has a link, and its parent says nothing."""
    is_carrier = span.is_evaluator or (bool(span.links) and not has_response)
    if is_carrier and len(span.links) == 1:
        return span.links[0]
    return span.id if has_response or not is_carrier else None


def _holds_content(event: Event) -> bool:
    return "gen_ai.output.messages" in event.attributes and GEN_AI_KEYS["name"] not in event.attributes


def _gen_ai_score(event: Event, judged: SpanId | None, carried: Attributes) -> Score:
    result = {part: event.attributes.get(key) for part, key in GEN_AI_KEYS.items()}
    # The event has no field for who wrote it, but a gateway keeps OpenInference's under some prefix.
    kinds = (kind for key, kind in event.attributes.items() if key.endswith("annotator_kind"))
    result["annotator_kind"] = next(kinds, None)
    return _score(result, event, judged, carried | our_fields(event.attributes), event.attributes.get(RESPONSE_ID))


def _open_inference_scores(span: Span, judged: SpanId | None, carried: Attributes) -> Iterator[Score]:
    # A result on a session judges no one response.
    for scope, target in (("", judged), ("trace.", judged and judged._replace(span=ROOT)), ("session.", None)):
        for form in ("evaluation", "annotation"):
            for item in indexed(span.attributes, f"{scope}{form}s"):
                result = {key.removeprefix(f"{form}."): value for key, value in item.items()}
                metadata = decoded(result.get("metadata"))
                if "name" in result:
                    fields = carried | our_fields(metadata if isinstance(metadata, dict) else {})
                    yield _score(result, span, target, fields, None)


def _score(result: Attributes, record: Event, judged: SpanId | None, fields: Attributes, response_id: Any) -> Score:
    body = _body(record, fields) | {
        "name": as_text(result["name"])[: limits.NAME_CHARACTERS],
        "by_judge": folded(result.get("annotator_kind") or "LLM") == "llm",
        "at": record.at and timestamp(record.at),
    }
    if body["by_judge"]:
        body |= {part: result.get(part) for part in ("score", "label", "explanation", "error")}
    response_id = response_id or (None if judged else fields.get("id"))  # Enough, if the event holds its own text.
    return Score(span_key=_span_key(judged), response_key=_response_key(response_id), body=body)


def _text(record: Event, response: Attributes) -> Text:
    fields = response | (producer_fields(record.attributes) if response else {})
    if response and isinstance(record, Span) and record.seconds is not None:
        fields["usage.producer.seconds"] = record.seconds
    ours, is_root = our_fields(record.attributes), isinstance(record, Span) and record.is_root
    fields |= ours
    return Text(
        span_key=_span_key(record.id),
        response_key=_response_key(record.attributes.get(RESPONSE_ID)),
        root_key=_span_key(record.id and record.id._replace(span=ROOT)) if is_root else "",
        is_span=isinstance(record, Span),
        output_digest=digest_of_output(fields.get("output")),
        body=_body(record, fields) | {"is_marked": bool(ours)},
    )


def _body(record: Event, fields: Attributes) -> Attributes:
    service = as_text(record.resource.get("service.name", ""))[: limits.NAME_CHARACTERS]
    return {"fields": fields, "resource": our_fields(record.resource), "service": service}


def _span_key(id: SpanId | None) -> str:
    return "-".join(id or ())


def _response_key(given: Any) -> str:
    return f"response-{digest('response_id', as_text(given))[:32]}" if given else ""

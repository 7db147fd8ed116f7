"""Braintrust: an experiment's or a log's rows, the spans that its API returns, or a local `Eval`'s result."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from judges.importers.nesting import opened
from judges.importers.rows import GraderResult, Row, lookup, text_at
from judges.importers.tools.results import annotated, failure
from judges.importers.tools.suggesting import Seen, answers_in, present, response_in


def recognises(values: dict[str, Any]) -> bool:
    return {"root_span_id", "span_id"} <= values.keys() or {"input", "output", "expected", "scores"} <= values.keys()


def trace_of(row: Row) -> str:
    return text_at(row.values, "root_span_id")


def read(*spans: Row) -> Iterator[Row]:
    """Give each span of one trace the verdicts of the scorers under it. Steps that nobody judged are left out."""
    under: dict[str, list[Row]] = defaultdict(list)
    for span in spans:
        under[_parent(span)].append(span)
    ids = {text_at(span.values, "span_id") for span in spans}
    for span in spans:
        scorers = [child for child in under[text_at(span.values, "span_id")] if _is_scorer(child)]
        verdicts = [one for scorer in scorers for one in _verdicts(scorer, under[text_at(scorer.values, "span_id")])]
        is_top = not _parent(span) or _parent(span) not in ids
        if not _is_scorer(span) and (is_top or verdicts or opened(span.values.get("scores"))):
            yield annotated(span, verdicts)


def suggest(seen: Seen) -> dict[str, str]:
    others = present(seen, {"id": "id", "at": "created", "producer": "metadata.model"})
    not_ours = {"tags": "", "error": "", "context": ""}  # Its `context` is the line of code that logged the span.
    return response_in(seen, "input", "output", "expected") | others | answers_in(seen) | not_ours


def _parent(span: Row) -> str:
    parents = opened(span.values.get("span_parents"))
    return str(parents[0]) if isinstance(parents, list) and parents else ""


def _is_scorer(span: Row) -> bool:
    return text_at(span.values, "span_attributes.type") == "score"


def _verdicts(scorer: Row, steps: list[Row]) -> Iterator[GraderResult]:
    model = next(filter(None, (lookup(step.values, "metadata.model") for step in steps)), None)
    why = lookup(scorer.values, "metadata.rationale") or lookup(scorer.values, "output.metadata.rationale")
    for name, score in (opened(scorer.values.get("scores")) or {}).items():
        yield failure(name, "no score", model=model) if score is None else GraderResult(name, score, why, model)

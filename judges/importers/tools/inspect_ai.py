"""Inspect: an eval log, as `.json` or `.eval`."""

from collections.abc import Iterator
from typing import Any

from core.canonical import digest
from judges.importers.rows import GraderResult, Rating, lookup
from judges.importers.tools.results import Judged, failure

# Correct, partly correct, incorrect and no answer. Partial credit is neither true nor false.
GRADES: dict[str, dict[str, Any]] = {
    "C": {"boolean": True, "number": 1},
    "P": {"number": 0.5},
    "I": {"boolean": False, "number": 0},
    "N": {"boolean": False, "number": 0},
}
NO_GRADE = "Grade not found in model output"  # Told by its words, whatever value stands beside them.
UNCHANGED = "UNCHANGED"  # What an edit holds in place of each part that it left alone.


def recognises(values: dict[str, Any]) -> bool:
    return isinstance(values.get("eval"), dict) and (isinstance(values.get("samples"), list) or "plan" in values)


def items(values: dict[str, Any]) -> list[Any]:
    return list(values.get("samples") or ())


def read(sample: dict[str, Any]) -> Judged:
    asked = sample["input"]
    turns = [{"role": turn["role"], "content": turn["content"]} for turn in asked] if isinstance(asked, list) else []
    fields = {
        "input": turns[-1]["content"] if turns else asked,
        "context": turns[:-1] or None,
        "output": _completion(sample),
        "grounding": sample.get("target") or None,
        "producer": lookup(sample, "output.model") or None,
        "group": digest("input", ascii(turns or asked))[:16],  # Epochs of one sample belong together.
        "metadata": sample.get("metadata") or None,
    }
    events = sample.get("events") or lookup(sample, "transcript.events") or []
    # Older logs have no uuid, and number their samples alike in every run.
    which = [sample.get("id"), sample.get("epoch"), fields, lookup(events, "0.timestamp")]
    judged, at = Judged(sample.get("uuid") or digest("inspect", ascii(which))[:24], fields), sample.get("completed_at")
    models, scores = _served_models(events), sample.get("scores") or {}
    for name, score in scores.items():
        original, *edits = score.get("history") or [score]
        if original.get("provenance"):  # A person added it, and no grader ever ran.
            edits.insert(0, original)
        else:
            judged.verdicts += _verdicts(name, original, models.get(name), at)
        judged.ratings += _ratings(name, edits)
    if sample.get("error"):  # A scorer that raised began its span and left no score.
        cause = lookup(sample, "error.message")
        judged.verdicts += [failure(name, cause, model=models[name], at=at) for name in models if name not in scores]
    return judged


def _completion(sample: dict[str, Any]) -> Any:
    """Older logs hold only the message, from which Inspect works the completion out."""
    if (completion := lookup(sample, "output.completion")) is not None:
        return completion
    content = lookup(sample, "output.choices.0.message.content")
    if isinstance(content, list):
        return "\n".join(part["text"] for part in content if part.get("type") == "text")
    return "" if content is None and sample.get("scores") else content


def _by_name(scorer: str, whole: Any) -> dict[str, Any]:
    return {f"{scorer}.{key}": value for key, value in whole.items()} if isinstance(whole, dict) else {scorer: whole}


def _ratings(scorer: str, edits: list[dict[str, Any]]) -> Iterator[Rating]:
    for edit in (edit for edit in edits if edit.get("value", UNCHANGED) != UNCHANGED):
        why = edit.get("explanation") if edit.get("explanation") != UNCHANGED else None
        for name, value in _by_name(scorer, edit["value"]).items():
            yield Rating(name, value, lookup(edit, "provenance.author"), why or lookup(edit, "provenance.reason"))


def _verdicts(scorer: str, score: dict[str, Any], model: str | None, at: str | None) -> Iterator[GraderResult]:
    why = score.get("explanation") or ""
    for name, value in _by_name(scorer, score["value"]).items():
        if value != value or score.get("reason") == "grader_failed" or why.startswith(NO_GRADE):
            yield failure(name, why or "NaN", model=model, at=at)
        else:
            yield GraderResult(name, value, why, model, at, GRADES.get(str(value), {}), by_code=model is None)


def _served_models(events: list[dict[str, Any]]) -> dict[str, str | None]:
    """For each scorer, the model that answered it. The log's header has only the alias that was asked for."""
    scorers: dict[str | None, str] = {}  # By span. Older logs have steps instead, whose events name no span.
    served: dict[str, set[str]] = {}
    for event in events:
        kind, of_a_scorer = event["event"], event.get("type") == "scorer"
        if of_a_scorer and (kind == "span_begin" or (kind == "step" and event["action"] == "begin")):
            scorers[event.get("id")], served[event["name"]] = event["name"], set()
        elif of_a_scorer and kind == "step":
            scorers.pop(None, None)
        elif kind == "span_begin" and event.get("parent_id") in scorers:
            scorers[event["id"]] = scorers[event.get("parent_id")]
        elif kind == "model" and event.get("span_id") in scorers and not event.get("error"):
            served[scorers[event.get("span_id")]].add(event["output"]["model"])
    return {name: "+".join(sorted(models)) or None for name, models in served.items()}

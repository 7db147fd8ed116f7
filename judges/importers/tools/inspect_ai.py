"""Inspect: an eval log, as `.json` or `.eval`."""

from collections.abc import Iterator
from typing import Any

from core.canonical import digest
from judges.importers.rows import GraderResult, lookup
from judges.importers.tools.results import Judged, failure

# Correct, partly correct, incorrect and no answer. Partial credit is neither true nor false.
GRADES: dict[str, dict[str, Any]] = {
    "C": {"boolean": True, "number": 1},
    "P": {"number": 0.5},
    "I": {"boolean": False, "number": 0},
    "N": {"boolean": False, "number": 0},
}
NO_GRADE = "Grade not found in model output"  # Told by its words, whatever value stands beside them.


def recognises(values: dict[str, Any]) -> bool:
    return isinstance(values.get("eval"), dict) and isinstance(values.get("samples"), list)


def items(values: dict[str, Any]) -> list[Any]:
    return list(values["samples"])


def read(sample: dict[str, Any]) -> Judged:
    asked = sample["input"]
    turns = [{"role": turn["role"], "content": turn["content"]} for turn in asked] if isinstance(asked, list) else []
    fields = {
        "input": turns[-1]["content"] if turns else asked,
        "context": turns[:-1] or None,
        "output": lookup(sample, "output.completion"),
        "grounding": sample.get("target") or None,
        "producer": lookup(sample, "output.model") or None,
        "group": digest("input", ascii(turns or asked))[:16],  # Epochs of one sample belong together.
        "metadata": sample.get("metadata") or None,
    }
    judged, at = Judged(sample["uuid"], fields), sample.get("completed_at")
    models, scores = _served_models(sample.get("events") or []), sample.get("scores") or {}
    for name, score in scores.items():
        if history := score.get("history"):  # It was edited afterwards, and the grader's own is the first entry.
            judged.human[name], score = score["value"], history[0]
        judged.verdicts += _verdicts(name, score, models.get(name), at)
    if sample.get("error"):  # A scorer that raised began its span and left no score.
        cause = lookup(sample, "error.message")
        judged.verdicts += [failure(name, cause, model=models[name], at=at) for name in models if name not in scores]
    return judged


def _verdicts(scorer: str, score: dict[str, Any], model: str | None, at: str | None) -> Iterator[GraderResult]:
    whole, why = score["value"], score.get("explanation") or ""
    values = {f"{scorer}.{key}": value for key, value in whole.items()} if isinstance(whole, dict) else {scorer: whole}
    for name, value in values.items():
        if value != value or score.get("reason") == "grader_failed" or why.startswith(NO_GRADE):
            yield failure(name, why or "NaN", model=model, at=at)
        else:
            yield GraderResult(name, value, why, model, at, GRADES.get(str(value), {}), by_code=model is None)


def _served_models(events: list[dict[str, Any]]) -> dict[str, str | None]:
    """For each scorer, the model that answered it. The log's header has only the alias that was asked for."""
    scorers: dict[str, str] = {}
    served: dict[str, set[str]] = {}
    for event in events:
        if event["event"] == "span_begin" and event.get("type") == "scorer":
            scorers[event["id"]], served[event["name"]] = event["name"], set()
        elif event["event"] == "span_begin" and event.get("parent_id") in scorers:
            scorers[event["id"]] = scorers[event["parent_id"]]
        elif event["event"] == "model" and event.get("span_id") in scorers and not event.get("error"):
            served[scorers[event["span_id"]]].add(event["output"]["model"])
    return {name: "+".join(sorted(models)) or None for name, models in served.items()}

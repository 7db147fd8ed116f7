"""Label Studio: tasks as JSON, or a row for each annotation, as in its CSV and JSON-MIN."""

from collections.abc import Iterator
from typing import Any

from judges.importers.nesting import opened
from judges.importers.rows import GraderResult, Rating, Row, lookup
from judges.importers.tools.results import annotated
from judges.importers.tools.suggesting import Seen, answers_in, call_id_in, parts_among

ONE_NUMBER = ("rating", "number")
OF_A_PART = {"start", "x"}


def recognises(values: dict[str, Any]) -> bool:
    if isinstance(values.get("data"), dict):
        return any(isinstance(values.get(key), list) for key in ("annotations", "completions", "predictions"))
    return "annotator" in values and ("annotation_id" in values or any(_unwrapped(v) is not v for v in values.values()))


def read(row: Row) -> Iterator[Row]:
    task = row.values
    if not isinstance(task.get("data"), dict):
        yield row._replace(values={column: _unwrapped(value) for column, value in task.items()})
        return
    ratings = [
        Rating(name, value, _rater(annotation), note)
        for annotation in task.get("annotations") or task.get("completions") or ()
        if not annotation.get("was_cancelled") and not annotation.get("skipped")
        for name, value, note in _answers(annotation)
    ]
    verdicts = [
        GraderResult(name, value, note, prediction.get("model_version") or None)
        for prediction in task.get("predictions") or ()
        if isinstance(prediction, dict)  # Some exports list only their ids.
        for name, value, note in _answers(prediction)
    ]
    yield annotated(row, verdicts, ratings)


def suggest(seen: Seen) -> dict[str, str]:
    if "data" not in seen:  # Nothing in a CSV tells a task's data from its answers.
        return {}
    parts = parts_among(seen, "data")
    # A task's own id is no call's, so without one in its data it is known by its text.
    return {"id": call_id_in(seen, "data")} | parts | answers_in(seen)


def _answers(annotation: dict[str, Any]) -> Iterator[tuple[str, Any, str | None]]:
    """Yield each question's answer, with the free text as a note. Answers about a part of the text are left out."""
    results = [one for one in annotation.get("result") or () if "value" in one and OF_A_PART.isdisjoint(one["value"])]
    note = "\n".join(text for one in results if one["type"] == "textarea" for text in one["value"]["text"]) or None
    for one in results:
        kind, value = one["type"].lower(), one["value"]
        if kind in ONE_NUMBER:
            yield one["from_name"], value[kind], note
        elif kind in ("choices", "taxonomy") and value[kind]:
            chosen = [path[-1] for path in value[kind]] if kind == "taxonomy" else value[kind]
            yield one["from_name"], chosen[0] if len(chosen) == 1 else chosen, note
        elif kind == "pairwise":
            yield one["from_name"], value["selected"], note


def _rater(annotation: dict[str, Any]) -> str | None:
    who = annotation.get("completed_by")
    who = who.get("email") or who.get("id") if isinstance(who, dict) else who
    return None if who is None else str(who)


def _unwrapped(cell: Any) -> Any:
    """Read `[{"rating": 5}]` as 5."""
    answers = opened(cell)
    if not isinstance(answers, list) or len(answers) != 1:
        return cell
    return next((number for kind in ONE_NUMBER if (number := lookup(answers[0], kind)) is not None), cell)

"""Opik: traces and experiment items, as its pages export them or as its SDK returns them."""

from collections.abc import Iterator
from typing import Any

from judges.importers.nesting import opened
from judges.importers.rows import GraderResult, Rating, Row, is_blank
from judges.importers.tools.results import annotated
from judges.importers.tools.suggesting import Seen, answers_in, inside, present, response_in

FEEDBACK = "feedback_scores"
REASON = "_reason"
NO_SCORE = "-"


def recognises(values: dict[str, Any]) -> bool:
    listed = FEEDBACK in values and not {"start_time", "dataset_item_id"}.isdisjoint(values)
    return listed or any(column.startswith(f"{FEEDBACK}.") for column in values)


def read(row: Row) -> Iterator[Row]:
    verdicts, ratings = list(_in_columns(row.values)), []
    for score in opened(row.values.get(FEEDBACK)) or ():
        # The score itself is the mean of its authors', who may be people and a judge.
        for author, one in (score.get("value_by_author") or {score.get("created_by"): score}).items():
            name, value, why = score["name"], one.get("category_name") or one["value"], one.get("reason")
            if one.get("source", score.get("source")) == "ui":
                ratings.append(Rating(name, value, one.get("author") or author, why))
            else:
                verdicts.append(GraderResult(name, value, why, by_scale={"number": one["value"]}))
    yield annotated(row, verdicts, ratings)


def suggest(seen: Seen) -> dict[str, str]:
    inputs = next((outer for outer in ("dataset", "dataset_item_data") if inside(seen, outer)), "input")
    outputs = "evaluation_task_output" if "evaluation_task_output" in seen else "output"
    # On an experiment's page, `id` is the dataset item's, which every experiment shares.
    id = {"id": ""} if inputs == "dataset" else present(seen, {"id": "trace_id" if inputs != "input" else "id"})
    others = present(seen, {"at": "start_time", "group": "thread_id", "producer": "model"})
    return id | response_in(seen, inputs, outputs) | others | answers_in(seen) | {"tags": "", "model": ""}


def _in_columns(values: dict[str, Any]) -> Iterator[GraderResult]:
    for column, value in values.items():
        is_reason = column.endswith(REASON) and column.removesuffix(REASON) in values
        if column.startswith(f"{FEEDBACK}.") and not is_reason and not is_blank(value) and value != NO_SCORE:
            why = values.get(f"{column}{REASON}")
            yield GraderResult(column.removeprefix(f"{FEEDBACK}."), value, None if why == "undefined" else why)

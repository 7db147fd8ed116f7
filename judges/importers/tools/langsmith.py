"""LangSmith: an experiment's data frame, the CSV that its page offers, or runs as JSON."""

from collections.abc import Iterator
from typing import Any

from judges.importers.nesting import opened
from judges.importers.rows import Row
from judges.importers.tools.suggesting import Seen, inside, present, response_in

FEEDBACK = "feedback."


def recognises(values: dict[str, Any]) -> bool:
    if {"inputs", "outputs"} <= values.keys():
        return "reference_outputs" in values or "feedback_stats" in values
    return "execution_time" in values and any(column.startswith(FEEDBACK) for column in values)


def read(row: Row) -> Iterator[Row]:
    """Give a run's feedback the columns that it has in a data frame. Steps that nobody judged are left out."""
    stats = opened(row.values.get("feedback_stats")) or {}
    if row.values.get("parent_run_id") and not stats:
        return
    feedback = {f"{FEEDBACK}{name}": _value(one) for name, one in stats.items() if name != "note"}
    warnings = [
        f"The feedback {name!r} is a mean of several, which may be people's as well as a judge's."
        for name, one in stats.items()
        if name != "note" and (one.get("n") or 0) > 1
    ]
    yield row._replace(values=feedback | row.values, warnings=warnings)


def suggest(seen: Seen) -> dict[str, str]:
    inputs = "input" if inside(seen, "input") else "inputs"
    expected = "reference" if inside(seen, "reference") else "reference_outputs"
    scores = {f"scores.{column.removeprefix(FEEDBACK)}": column for column in seen if column.startswith(FEEDBACK)}
    # Where experiments are compared or repeated, `id` is the example's, which several responses share.
    id = {"id": ""} if "repetition" in seen or "session_name" in seen else present(seen, {"id": "id"})
    others = present(seen, {"at": "start_time", "group": "example_id"})
    return id | response_in(seen, inputs, "outputs", expected) | others | scores | {"tags": "", "error": ""}


def _value(stats: dict[str, Any]) -> Any:
    labels = list(stats.get("values") or ())
    return labels[0] if stats.get("avg") is None and len(labels) == 1 else stats.get("avg")

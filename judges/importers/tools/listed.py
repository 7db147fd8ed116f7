"""Rows that list their metrics, as in `"metrics": [{"name": "tone", "score": 4}]`. Langfuse's traces do."""

from collections.abc import Iterator
from typing import Any

from judges.importers.names import REASONS
from judges.importers.nesting import opened
from judges.importers.rows import GraderResult, Rating, Row
from judges.importers.tools.results import annotated, failure
from judges.importers.tools.suggesting import Seen, answers_in

LISTS = ("scores", "metrics", "evaluations", "evals", "feedback", "criteria", "grades")
NAMES = ("name", "metric", "metric_name", "criterion", "key")
VALUES = ("stringValue", "score", "value", "verdict", "rating")
PEOPLE = ("annotation", "human")


def recognises(values: dict[str, Any]) -> bool:
    return any(_metrics(values))


def read(row: Row) -> Iterator[Row]:
    verdicts, ratings = [], []
    for metric in _metrics(row.values):
        name, value, why = (_first(metric, keys) for keys in (NAMES, VALUES, REASONS))
        if str(metric.get("source")).casefold() in PEOPLE:
            ratings.append(Rating(name, value, metric.get("authorUserId"), why))
        elif value is None or metric.get("error"):
            verdicts.append(failure(name, metric.get("error") or "no score"))
        else:
            verdict = GraderResult(name, value, why)
            verdicts.append(verdict.with_mark(_first(metric, ("passed", "pass", "success")), metric.get("threshold")))
    yield annotated(row, verdicts, ratings)


def suggest(seen: Seen) -> dict[str, str]:
    return answers_in(seen) | {"scores": "", "tags": ""}


def _metrics(values: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for items in (items for key in LISTS if isinstance(items := opened(values.get(key)), list)):
        for item in items:
            if isinstance(item, dict) and isinstance(_first(item, NAMES), str) and item.keys() & set(VALUES):
                yield item


def _first(metric: dict[str, Any], keys: tuple[str, ...]) -> Any:
    return next((metric[key] for key in keys if metric.get(key) is not None), None)

"""Argilla: records as its SDK or its API gives them, nested or flattened, and datasets saved by version 1."""

from collections.abc import Iterator
from itertools import zip_longest
from typing import Any

from judges.importers.nesting import opened
from judges.importers.rows import GraderResult, Rating, Row, is_blank, lookup
from judges.importers.tools.results import annotated
from judges.importers.tools.suggesting import Seen, answers_in, call_id_in, parts_among

RESPONSES = ".responses"
SUGGESTION, OLD_SUGGESTION = ".suggestion", "-suggestion"
NOT_GIVEN = ("draft", "discarded")


def recognises(values: dict[str, Any]) -> bool:
    if "_server_id" in values or ("responses" in values and isinstance(values.get("fields"), dict)):
        return True
    return any(column.endswith((f"{RESPONSES}.users", f"{OLD_SUGGESTION}-metadata")) for column in values)


def read(row: Row) -> Iterator[Row]:
    ratings = [
        Rating(name, answer["value"], None if answer.get("user_id") is None else str(answer["user_id"]))
        for name, answer in _answers(row.values)
        if answer.get("status") not in NOT_GIVEN and not is_blank(answer["value"])
    ]
    verdicts = [
        GraderResult(name, suggestion["value"], model=suggestion.get("agent") or None)
        for name, suggestion in _suggestions(row.values)
        if not is_blank(suggestion["value"])
    ]
    yield annotated(row, verdicts, ratings)


def suggest(seen: Seen) -> dict[str, str]:
    own_id = next((column for column in ("external_id", "id") if column in seen), "")
    id = call_id_in(seen, "metadata") or call_id_in(seen, "fields") or ("call_id" if "call_id" in seen else own_id)
    return {"id": id} | parts_among(seen, "fields" if "fields" in seen else "") | answers_in(seen)


def _answers(record: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    """Yield each question's name with one person's `value`, `user_id` and `status`."""
    responses = record.get("responses")
    if isinstance(responses, dict):
        yield from ((name, answer) for name, answers in responses.items() for answer in answers or ())
    elif isinstance(responses, list):
        yield from ((name, one | answer) for one in responses for name, answer in (one.get("values") or {}).items())
    for column in record:
        if column.endswith(RESPONSES):
            lists = (_listed(record.get(f"{column}{part}")) for part in ("", ".users", ".status"))
            for value, user, status in zip_longest(*lists):
                yield column.removesuffix(RESPONSES), {"value": value, "user_id": user, "status": status}
        elif f"{column}{OLD_SUGGESTION}" in record:
            yield from ((column, answer) for answer in _listed(record[column]))


def _suggestions(record: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    suggestions = record.get("suggestions")
    if isinstance(suggestions, dict):
        yield from ((name, one) for name, one in suggestions.items() if one)
    elif isinstance(suggestions, list):
        yield from ((one["question_name"], one) for one in suggestions if "question_name" in one)
    for column, value in record.items():
        for suffix, agent in ((SUGGESTION, ".agent"), (OLD_SUGGESTION, "-metadata.agent")):
            if column.endswith(suffix):
                yield column.removesuffix(suffix), {"value": value, "agent": lookup(record, f"{column}{agent}")}


def _listed(cell: Any) -> list[Any]:
    items = opened(cell)
    if isinstance(items, list):
        return items
    if is_blank(items) or items in ("[]", "[None]") or items != items:
        return []
    raise TypeError(cell)

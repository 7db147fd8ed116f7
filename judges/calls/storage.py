"""The SQL behind ingest."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, fields
from datetime import datetime
from functools import lru_cache
from itertools import takewhile
from typing import Any, NamedTuple

from core import sql
from core.canonical import quick_json
from judges.models import TIMELY_UNPICKED, Call, Cell, Identity, Surface, Use

NEEDED = {
    *("id", "name", "judge_id", "surface_id", "current_identity_id", "needs_fingerprint"),
    *("cut_at", "cut_call_id", "failing_since", "picked_in_a_row", "picked_since", "unsampled"),
}
LOCKED = [field.attname for field in Cell._meta.fields if field.attname in NEEDED]  # `from_db` goes by position.
MOMENTS = [LOCKED.index(name) for name in ("cut_at", "failing_since", "picked_since")]
LOCK = f"""
    SELECT {", ".join(LOCKED)},
        (SELECT fingerprint || order_digest FROM judges_identity WHERE id = cell.current_identity_id),
        (SELECT seed FROM judges_surface WHERE id = cell.surface_id)
    FROM judges_cell cell WHERE name {{test}} ORDER BY id {{lock}}
"""


@dataclass(slots=True)
class NewCall:
    """The columns of a Call, without the cost of a model."""

    cell_id: int
    identity_id: int | None
    response_id: int
    use: str
    mismatch: str
    given_id: str
    model: str
    fingerprint: str
    content_digest: str
    mode: str
    group: str
    retry_of: str
    at: datetime
    backfill: bool
    scores: dict[str, Any]
    metadata: dict[str, Any]
    judge_text: dict[str, Any]


_COLUMN_OF = {field.attname: str(field.column) for field in Call._meta.fields}
COLUMNS = [*(_COLUMN_OF[field.name] for field in fields(NewCall)), "received_at"]


def lock_named(names: Collection[str]) -> list[Cell]:
    """As `judges.cells.lock_cells`, in one query. The fields that ingest does not need are loaded on use."""
    test, values = sql.among(names)
    cells = []
    for *row, version, seed in sql.run(LOCK.format(test=test, lock=sql.locking()), [values]):
        for place in MOMENTS:
            row[place] = sql.read_moment(row[place])
        cell = Cell.from_db("default", LOCKED, row)
        cell.surface = _surface(cell.surface_id, cell.name.rpartition("/")[2], seed)
        # No version means that the identity changed while we waited for the lock; it is then loaded afresh.
        if version:
            cell.current_identity = _identity(cell.current_identity_id, version)
        cells.append(cell)
    return cells


@lru_cache(maxsize=4096)
def _surface(id: int, name: str, seed: str) -> Surface:
    return Surface(id=id, name=name, seed=seed)


@lru_cache(maxsize=4096)
def _identity(id: int, version: str) -> Identity:
    """An identity never changes, so this cannot go stale. Which one is current is read under the lock."""
    return Identity.objects.get(id=id, fingerprint=version[:64], order_digest=version[64:])


class StoredCall(NamedTuple):
    content_digest: str
    id: int
    identity_id: int | None


def stored_calls(cell: Cell, given_ids: Collection[str]) -> dict[tuple[str, str, str], StoredCall]:
    """Return the cell's calls that have these given ids, by given id, model and fingerprint."""
    test, values = sql.among(given_ids)
    query = f"""SELECT given_id, model, fingerprint, content, id, identity_id FROM judges_call
        WHERE given_id {test} AND cell_id = %s"""
    return {(row[0], row[1], row[2]): StoredCall(*row[3:]) for row in sql.run(query, [values, cell.pk])}


def judged_before(cell: Cell, responses: Collection[int]) -> set[int]:
    """Those of the responses that are already evidence under the cell's identity."""
    test, values = sql.among(responses)
    # Filtered here, so that the planner cannot prefer the index of all the identity's calls.
    query = f"SELECT response_id, identity_id FROM judges_call WHERE response_id {test} AND use = %s"
    rows = sql.run(query, [values, Use.EVIDENCE.value]) if responses else []
    return {response for response, identity in rows if identity == cell.current_identity_id}


def seen_before_cut(cell: Cell, responses: Collection[int]) -> set[int]:
    test, values = sql.among(responses)
    query = f"""SELECT id FROM judges_response
        WHERE id {test} AND first_seen <= (SELECT cut_at FROM judges_cell WHERE id = %s)"""
    return {response for (response,) in sql.run(query, [values, cell.pk])} if responses else set()


def errors_in_a_row(cell: Cell, most: int) -> int:
    """Count, up to `most`, the judge's latest timely calls, picked drafts apart, that all carry an error."""
    latest = Call.objects.filter(TIMELY_UNPICKED, identity=cell.current_identity_id).order_by("-id")[:most]
    return len(list(takewhile(lambda text: "error" in text, latest.values_list("judge_text", flat=True))))


def insert_calls(calls: Iterable[NewCall], now: datetime, *, many: bool) -> list[NewCall]:
    """`calls` must make no query as it is read. Returns them."""
    received, inserted = sql.moment(now), []

    def row(c: NewCall) -> tuple[object, ...]:
        inserted.append(c)
        return (
            *(c.cell_id, c.identity_id, c.response_id, c.use, c.mismatch, c.given_id, c.model, c.fingerprint),
            *(c.content_digest, c.mode, c.group, c.retry_of, received if c.at is now else sql.moment(c.at)),
            *(c.backfill, quick_json(c.scores), quick_json(c.metadata), quick_json(c.judge_text), received),
        )

    sql.insert("judges_call", COLUMNS, map(row, calls), many=many)
    return inserted

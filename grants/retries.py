"""How many retries a draft has left. All that descend from one first draft share its cap, whichever call they name."""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple

from core import sql

MOST_CALLS = 1000  # No draft within its cap has so many calls at one remove.

# Each is written so that a planner can answer it only from its own index; the surface is tested afterwards.
PARENTS = """
    SELECT given_id, retry_of, (SELECT surface_id FROM judges_cell WHERE id = cell_id)
    FROM judges_call WHERE given_id {test}
"""
RETRIES = """
    SELECT given_id, cell_id, response_id FROM judges_call
    WHERE retry_of {test} AND NOT (retry_of = '') AND mode = 'live'
        AND (SELECT surface_id FROM judges_cell WHERE id = cell_id) = %s
    LIMIT {limit}
"""


class Retry(NamedTuple):
    given_id: str
    cell_id: int
    response_id: int


def retries_left(retry_of: str, *, surface_id: int, cap: int) -> int:
    """Count what is left of `cap` for a stored call that names `retry_of`. An id that is unknown leaves none."""
    if not retry_of or not cap:
        return cap
    ancestors, depth = _ancestors(retry_of, surface_id, cap)
    family: set[Retry] = set()
    asked, named = set[str](), ancestors
    while named and max(depth, attempts(family)) < cap:
        test, values = sql.among(named)
        found = [Retry(*row) for row in sql.run(RETRIES.format(test=test, limit=MOST_CALLS), [values, surface_id])]
        if len(found) == MOST_CALLS:
            return 0
        family.update(found)
        asked |= named
        named = {retry.given_id for retry in found} - asked
    return max(0, cap - max(depth, attempts(family)))


def attempts(retries: Collection[Retry]) -> int:
    """Count the drafts behind these calls.

    Cells that judge one draft give it one id or one text. A text that one cell judged twice was drafted twice.
    """
    times: dict[int, int] = {}
    for (response, _), calls in Counter((retry.response_id, retry.cell_id) for retry in retries).items():
        times[response] = max(calls, times.get(response, 0))
    return min(sum(times.values()), len({retry.given_id for retry in retries}))


def _ancestors(retry_of: str, surface_id: int, cap: int) -> tuple[set[str], int]:
    """Follow `retry_of` back to the first draft, and return the ids on the way and the steps, or `cap` if it fails."""
    ancestors, named, depth = set[str](), {retry_of}, 0
    while named and depth < cap:
        test, values = sql.among(named)
        links = [row[:2] for row in sql.run(PARENTS.format(test=test), [values]) if row[2] == surface_id]
        if {given_id for given_id, _ in links} != named:
            return ancestors, cap
        ancestors |= named
        named, depth = {parent for _, parent in links} - {""}, depth + 1
    return ancestors, depth

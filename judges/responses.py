"""Storing each response once, with its place in the surface's random order."""

import hmac
from collections.abc import Collection, Iterable
from datetime import datetime

from django.db import IntegrityError, transaction

from core import sql
from judges.calls.schema import Arrival
from judges.models import Surface
from judges.scales import as_text

COLUMNS = ("digest", "surface_id", "body", "length", "draw", "first_seen")
INSERT_ONE = f"""
    INSERT INTO judges_response ({", ".join(COLUMNS)}) VALUES (%s, %s, %s, %s, %s, %s)
    ON CONFLICT DO NOTHING RETURNING digest, id
"""


def draw(seed: str, digest: str) -> int:
    """The first 63 bits of the digest's HMAC. Without the seed, nobody can write a response to be drawn."""
    return int.from_bytes(hmac.digest(seed.encode(), digest.encode(), "sha256")[:8]) >> 1


def store_responses(surface: Surface, arrivals: Iterable[Arrival], now: datetime) -> tuple[dict[str, int], set[int]]:
    """Returns each response's id by its digest, and the ids of those that had been seen before."""
    wanted, first_seen = {arrival.response_digest: arrival for arrival in arrivals}, sql.moment(now)

    def row(digest: str) -> tuple[object, ...]:
        length = len(as_text(wanted[digest].call.output or ""))
        return digest, surface.pk, wanted[digest].body, length, draw(surface.seed, digest), first_seen

    if len(wanted) == 1 and (inserted := sql.run(INSERT_ONE, row(*wanted))):
        return dict(inserted), set()
    known = _ids(surface, wanted)
    while new := wanted.keys() - known.keys():
        [(last,)] = sql.run("SELECT coalesce(max(id), 0) FROM judges_response")
        try:
            with transaction.atomic():
                # In digest order, so that two cells storing the same responses cannot deadlock.
                sql.insert("judges_response", COLUMNS, map(row, sorted(new)), many=True)
            # One range of ids is quicker to read back than a thousand digests.
            added = sql.run("SELECT digest, id, surface_id FROM judges_response WHERE id > %s", [last])
            return {digest: id for digest, id, on in added if on == surface.pk} | known, set(known.values())
        except IntegrityError:  # Another cell has just stored some of them.
            if not (meanwhile := _ids(surface, new)):
                raise
            known |= meanwhile
    return known, set(known.values())


def _ids(surface: Surface, digests: Collection[str]) -> dict[str, int]:
    test, values = sql.among(digests)
    query = f"SELECT digest, id FROM judges_response WHERE surface_id = %s AND digest {test}"
    return dict(sql.run(query, [surface.pk, values])) if digests else {}

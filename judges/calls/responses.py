"""Storing each response once, with its place in the surface's random order."""

import hmac
from collections.abc import Collection, Iterable
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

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


class Stored(NamedTuple):
    ids: dict[str, int]  # By digest.
    seen_before: set[int]


def draw(seed: str, digest: str) -> int:
    """The first 63 bits of the digest's HMAC. Without the seed, nobody can write a response to be drawn."""
    (keyed := _keyed(seed).copy()).update(digest.encode())
    return int.from_bytes(keyed.digest()[:8]) >> 1


@lru_cache(maxsize=4096)
def _keyed(seed: str) -> hmac.HMAC:
    """Setting up the key takes longer than hashing a digest, and gives up the GIL."""
    return hmac.new(seed.encode(), digestmod="sha256")


def store_responses(surface: Surface, arrivals: Iterable[Arrival], now: datetime) -> Stored:
    wanted, first_seen = {arrival.response_digest: arrival for arrival in arrivals}, sql.moment(now)

    def row(digest: str) -> tuple[object, ...]:
        length = len(as_text(wanted[digest].call.output or ""))
        return digest, surface.id, wanted[digest].body, length, draw(surface.seed, digest), first_seen

    if len(wanted) == 1 and (inserted := sql.run(INSERT_ONE, row(*wanted))):
        return Stored(dict(inserted), set())
    known = _ids(surface, wanted)
    # In digest order, so that two cells storing the same responses cannot deadlock.
    while new := sorted(wanted.keys() - known.keys()):
        ids = dict(zip(new, sql.next_ids("judges_response", len(new)), strict=True))
        try:
            with transaction.atomic():
                sql.insert("judges_response", ("id", *COLUMNS), ((ids[one], *row(one)) for one in new), many=True)
            return Stored(ids | known, set(known.values()))
        except IntegrityError:  # Another cell has just stored some of them.
            if not (meanwhile := _ids(surface, new)):
                raise
            known |= meanwhile
    return Stored(known, set(known.values()))


def _ids(surface: Surface, digests: Collection[str]) -> dict[str, int]:
    test, values = sql.among(digests)
    query = f"SELECT digest, id FROM judges_response WHERE surface_id = %s AND digest {test}"
    return dict(sql.run(query, [surface.pk, values])) if digests else {}

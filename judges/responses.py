"""Storing each response once, with its place in the surface's random order."""

import hmac
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from judges.calls.schema import Arrival
from judges.models import Response, Surface
from judges.scales import as_text


class Stored(NamedTuple):
    id: int
    first_seen: datetime


def draw(seed: str, digest: str) -> int:
    """The first 63 bits of the digest's HMAC. Without the seed, nobody can write a response to be drawn."""
    return int.from_bytes(hmac.digest(seed.encode(), digest.encode(), "sha256")[:8]) >> 1


def store_responses(surface: Surface, arrivals: Iterable[Arrival], now: datetime) -> dict[str, Stored]:
    wanted = {arrival.response_digest: arrival for arrival in arrivals}
    # In digest order, so that two cells storing the same responses cannot deadlock.
    Response.objects.bulk_create(
        [
            Response(
                surface=surface,
                digest=digest,
                body=arrival.body,
                length=len(as_text(arrival.call.output or "")),
                draw=draw(surface.seed, digest),
                first_seen=now,
            )
            for digest, arrival in sorted(wanted.items())
        ],
        ignore_conflicts=True,
    )
    rows = Response.objects.filter(surface=surface, digest__in=wanted).values_list("digest", "id", "first_seen")
    return {digest: Stored(id, first_seen) for digest, id, first_seen in rows}

"""Whether a cell may reflect right now. Nothing here is cached: a cache could outlive a revocation."""

from typing import Literal, NamedTuple

from django.db import connection
from pydantic import BaseModel

from judges.cells import unknown_cell

# One statement sees one moment, and the ORM would cost more than the query on this hot path.
LATEST_GRANT = """
    SELECT identity.model, identity.fingerprint, latest.revision = cell.revision, latest.max_retries, latest.cause
    FROM judges_cell cell
    JOIN judges_identity identity ON identity.id = cell.current_identity_id
    LEFT JOIN grants_grant latest ON latest.id = (SELECT max(id) FROM grants_grant WHERE cell_id = cell.id)
    WHERE cell.name = %s
"""


class Latest(NamedTuple):
    model: str
    fingerprint: str
    unchanged: bool | None
    max_retries: int | None
    cause: str | None


class GrantStatus(BaseModel):
    granted: bool
    status: Literal["none", "active", "suspended", "revoked"]
    reason: str
    max_retries: int
    fingerprint: str


def grant_status(cell: str, *, model: str | None = None, fingerprint: str | None = None) -> GrantStatus:
    """`model` and `fingerprint` are what the caller is running; the grant covers nothing else."""
    with connection.cursor() as cursor:
        cursor.execute(LATEST_GRANT, [cell])
        row = cursor.fetchone()
    if row is None:
        raise unknown_cell(cell)
    latest = Latest(*row)
    status, reason = _standing(latest)
    if model not in (None, latest.model) or fingerprint not in (None, latest.fingerprint):
        reason = "identity_mismatch"
    granted = reason == "granted"
    retries = latest.max_retries if granted and latest.max_retries else 0
    return GrantStatus(
        granted=granted, status=status, reason=reason, max_retries=retries, fingerprint=latest.fingerprint
    )


def _standing(latest: Latest) -> tuple[Literal["none", "active", "suspended", "revoked"], str]:
    if latest.max_retries is None:
        return "none", "not_granted"
    if latest.cause:
        return "revoked", latest.cause
    if not latest.unchanged:  # Even if the signal that should have revoked it was missed.
        return "revoked", "identity_changed"
    return "active", "granted"

"""Whether a cell may reflect right now. Nothing here is cached: a cache could outlive a revocation."""

from datetime import datetime
from typing import Literal, NamedTuple

from django.utils import timezone
from pydantic import BaseModel

from core import sql
from grants.monitoring.neglect import PATIENCE
from judges.cells import unknown_cell

# One statement sees one moment, and the ORM would cost more than the query on this hot path.
# The last column is grants.monitoring.neglect's rule: spot checks, or calls never drawn from, are overdue.
LATEST_GRANTS = """
    SELECT cell.name, identity.model, identity.fingerprint, latest.revision = cell.revision,
        latest.max_retries, latest.cause,
        CASE WHEN latest.cause = '' THEN
            EXISTS (SELECT 1 FROM certification_spot
                WHERE candidacy_id = certificate.candidacy_id AND NOT done AND due_from <= %s)
            OR ({first_undrawn}) < %s
        END
    FROM judges_cell cell
    JOIN judges_identity identity ON identity.id = cell.current_identity_id
    LEFT JOIN grants_grant latest ON latest.id = (SELECT max(id) FROM grants_grant WHERE cell_id = cell.id)
    LEFT JOIN certification_certificate certificate ON certificate.id = latest.certificate_id
"""
# Each in the form that its database can answer only from the index of an identity's calls.
ON_POSTGRESQL = LATEST_GRANTS.format(
    first_undrawn="""SELECT CASE WHEN identity_id = identity.id THEN received_at END FROM judges_call
        WHERE (identity_id, id) > (identity.id, latest.drawn_through) ORDER BY identity_id, id LIMIT 1"""
)
ON_SQLITE = LATEST_GRANTS.format(
    first_undrawn="""SELECT received_at FROM judges_call
        WHERE identity_id = identity.id AND id > latest.drawn_through ORDER BY id LIMIT 1"""
)


class Latest(NamedTuple):
    cell: str
    model: str
    fingerprint: str
    unchanged: bool | None
    max_retries: int | None
    cause: str | None
    neglected: bool | None


class GrantStatus(BaseModel):
    granted: bool
    status: Literal["none", "active", "suspended", "revoked"]
    reason: str
    max_retries: int
    fingerprint: str


def grant_status(cell: str, *, model: str | None = None, fingerprint: str | None = None) -> GrantStatus:
    """`model` and `fingerprint` are what the caller is running; the grant covers nothing else."""
    found = _latest(timezone.now(), "WHERE cell.name = %s", cell)
    if not found:
        raise unknown_cell(cell)
    [latest] = found
    status, reason = _standing(latest)
    if model not in (None, latest.model) or fingerprint not in (None, latest.fingerprint):
        reason = "identity_mismatch"
    granted = reason == "granted"
    retries = latest.max_retries if granted and latest.max_retries else 0
    return GrantStatus(
        granted=granted, status=status, reason=reason, max_retries=retries, fingerprint=latest.fingerprint
    )


def every_status() -> dict[str, str]:
    return {latest.cell: _standing(latest)[0] for latest in _latest(timezone.now())}


def suspended_since(moment: datetime) -> set[str]:
    """The cells that still owe work which was already overdue at `moment`."""
    return {latest.cell for latest in _latest(min(moment, timezone.now())) if latest.neglected}


def _latest(at: datetime, where: str = "", *values: str) -> list[Latest]:
    overdue = at - PATIENCE
    moments = (overdue, overdue.replace(hour=0, minute=0, second=0, microsecond=0))
    query = ON_POSTGRESQL if sql.on_postgresql() else ON_SQLITE
    return [Latest(*row) for row in sql.run(query + where, [*map(sql.moment, moments), *values])]


def _standing(latest: Latest) -> tuple[Literal["none", "active", "suspended", "revoked"], str]:
    if latest.max_retries is None:
        return "none", "not_granted"
    if latest.cause:
        return "revoked", latest.cause
    if not latest.unchanged:  # Even if the signal that should have revoked it was missed.
        return "revoked", "identity_changed"
    return ("suspended", "monitoring_overdue") if latest.neglected else ("active", "granted")

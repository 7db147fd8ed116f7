"""Whether a cell may reflect right now. Nothing here is cached: a cache could outlive a revocation."""

from collections.abc import Collection
from datetime import datetime
from typing import Literal, NamedTuple

from django.utils import timezone
from pydantic import BaseModel

from core import sql
from grants.monitoring.neglect import Debt, is_silent, why_suspended
from judges.cells import CLOCK_SKEW, unknown_cell

Status = Literal["none", "active", "suspended", "revoked"]

# One statement sees one moment, and the ORM would cost more than the query on this hot path.
# The last two columns are what grants.monitoring.neglect.debt_of reads; a property test holds them together. Calls are
# searched only when a finished day is undrawn, which is never for long unless jobs have stopped.
LATEST_GRANTS = """
    SELECT cell.name, identity.model, identity.fingerprint, identity.order_digest, cell.needs_fingerprint,
        latest.revision = cell.revision, candidacy.current AND candidacy.certificate_id = certificate.id,
        latest.id, latest.max_retries, latest.cause, cell.failing_since IS NOT NULL, cell.unsampled, latest.reported_at,
        (SELECT min(coalesce(reopened_at, due_from)) FROM certification_spot
            WHERE cell_id = cell.id AND NOT done AND NOT void),
        CASE WHEN CASE WHEN latest.cause = '' THEN ({first_undrawn}) END < %s THEN (
            SELECT made.received_at FROM judges_call made
            WHERE made.identity_id = identity.id AND made.id > latest.drawn_through
                AND made.use IN ('evidence', 'retry') AND made.scores <> '{{}}' AND EXISTS (
                    SELECT 1 FROM grants_grant held WHERE held.cell_id = cell.id AND held.issued_at <= {at_latest}
                        AND (held.revoked_at IS NULL OR held.revoked_at >= made.at
                            AND (cell.cut_at IS NULL OR held.revoked_at > cell.cut_at)))
            ORDER BY made.id LIMIT 1
        ) END
    FROM judges_cell cell
    JOIN judges_identity identity ON identity.id = cell.current_identity_id
    LEFT JOIN grants_grant latest ON latest.id = (SELECT max(id) FROM grants_grant WHERE cell_id = cell.id)
    LEFT JOIN certification_certificate certificate ON certificate.id = latest.certificate_id
    LEFT JOIN certification_candidacy candidacy ON candidacy.id = certificate.candidacy_id
"""
# `first_undrawn` is in the form that each database can answer only from the index of an identity's calls. It has a
# CASE of its own, since AND would run it for a cell with no grant, and PostgreSQL would then walk all of that index.
ON_POSTGRESQL = LATEST_GRANTS.format(
    first_undrawn="""SELECT CASE WHEN identity_id = identity.id THEN received_at END FROM judges_call
        WHERE (identity_id, id) > (identity.id, latest.drawn_through) ORDER BY identity_id, id LIMIT 1""",
    at_latest=f"made.at + interval '{CLOCK_SKEW.seconds} seconds'",
)
ON_SQLITE = LATEST_GRANTS.format(
    first_undrawn="""SELECT received_at FROM judges_call
        WHERE identity_id = identity.id AND id > latest.drawn_through ORDER BY id LIMIT 1""",
    at_latest=f"datetime(substr(made.at, 1, 19), '{CLOCK_SKEW.seconds} seconds') || substr(made.at, 20)",
)


class LatestGrant(NamedTuple):
    """A cell and its newest grant, whose fields are None if it has never held one."""

    cell: str
    model: str
    fingerprint: str
    order_digest: str
    needs_fingerprint: bool
    unchanged: bool | None
    certified: bool | None  # Whether its certificate stands, on the current candidacy.
    id: int | None
    max_retries: int | None
    cause: str | None
    failing: bool
    unsampled: bool  # Whether its producers have long reported only picked drafts.
    reported_at: datetime | None
    debt: Debt

    @property
    def is_live(self) -> bool:
        return self.cause == ""

    def status_at(self, moment: datetime) -> tuple[Status, str]:
        """Return the grant's status and the reason for it, with the clock at `moment`."""
        if self.max_retries is None:
            return "none", "not_granted"
        if self.cause:
            return "revoked", self.cause
        # These two hold even if the signal that should have revoked it was missed.
        if not self.unchanged:
            return "revoked", "identity_changed"
        if not self.certified:
            return "revoked", "certificate_withdrawn"
        reason = why_suspended(self.debt, failing=self.failing, unsampled=self.unsampled, at=moment)
        return ("suspended", reason.value) if reason else ("active", "granted")

    def silent_since(self, moment: datetime) -> datetime | None:
        """Say since when a live grant has had no call reported, if that is too long."""
        return self.reported_at if self.is_live and self.reported_at and is_silent(self.reported_at, moment) else None


class GrantStatus(BaseModel):
    granted: bool
    status: Status
    reason: str
    max_retries: int
    fingerprint: str
    grant_id: int | None  # Only while granted. A grant that is issued after a revocation has another.


def grant_status(
    cell: str, *, model: str | None = None, fingerprint: str | None = None, order_digest: str | None = None
) -> GrantStatus:
    """Read the cell's grant. The keywords say what the caller is running; the grant covers nothing else."""
    found = _read("WHERE cell.name = %s", cell)
    if not found:
        raise unknown_cell(cell)
    [latest] = found
    status, reason = latest.status_at(timezone.now())
    running, applied = (model, fingerprint, order_digest), (latest.model, latest.fingerprint, latest.order_digest)
    if any(given not in (None, ours) for given, ours in zip(running, applied, strict=True)):
        reason = "identity_mismatch"
    elif reason == "granted" and latest.needs_fingerprint and any(running) and not fingerprint:
        reason = "fingerprint_required"
    granted = reason == "granted"
    retries = latest.max_retries if granted and latest.max_retries else 0
    return GrantStatus(
        granted=granted,
        status=status,
        reason=reason,
        max_retries=retries,
        fingerprint=latest.fingerprint,
        grant_id=latest.id if granted else None,
    )


def latest_grants(names: Collection[str] | None = None) -> dict[str, LatestGrant]:
    """Read the newest grant of the named cells, or of all, in one query."""
    test, values = sql.among(names or [])
    found = _read() if names is None else _read(f"WHERE cell.name {test}", values)
    return {latest.cell: latest for latest in found}


def _read(where: str = "", *values: str) -> list[LatestGrant]:
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    rows = sql.run((ON_POSTGRESQL if sql.on_postgresql() else ON_SQLITE) + where, [sql.moment(midnight), *values])
    return [
        LatestGrant._make((*row, sql.read_moment(reported), Debt(sql.read_moment(check), sql.read_moment(undrawn))))
        for *row, reported, check, undrawn in rows
    ]

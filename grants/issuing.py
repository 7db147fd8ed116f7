"""Confirmation, which is the only way to a grant."""

from collections.abc import Mapping

from django.db import transaction

from certification.labels.spot_checks import close_spot_checks
from certification.lifecycle.certificates import decline, sign
from certification.models import Certificate
from core import jobs
from core.errors import Conflict
from core.ledger.writing import record
from core.models import User
from grants import webhooks
from grants.models import Grant, latest_grant
from grants.monitoring.announcements import announce_suspension
from grants.monitoring.objections import objections_to
from grants.monitoring.outages import check_for_outage
from grants.monitoring.rounds import MONITOR
from grants.monitoring.sampling import draw_spot_checks
from grants.revocation import revoke_leftover
from judges.cells import last_call_id, lock_cell, why_ungrantable
from judges.models import Cell


@transaction.atomic
def confirm(
    cell: Cell,
    *,
    approver: User,
    approved: bool,
    evidence_digest: str | None,
    note: str,
    outliers: Mapping[str, str] | None = None,
) -> Certificate | None:
    """Sign or decline. Where reflection is requested and allowed, signing issues the grant too."""
    cell = lock_cell(cell.pk)
    if not approved:
        decline(cell, approver=approver, evidence_digest=evidence_digest, note=note)
        return None
    revoke_leftover(cell)
    _answer_for_earlier_grants(cell)
    check_for_outage(cell)  # The terms may be stricter than when the last call came.
    certificate = sign(cell, approver=approver, evidence_digest=evidence_digest, note=note, outliers=outliers)
    if not why_ungrantable(cell):
        _issue(cell, certificate, approver)
    return certificate


def _answer_for_earlier_grants(cell: Cell) -> None:
    """Draw what the last grant still owes, and refuse if spot checks speak against the terms being signed."""
    if (last := latest_grant(cell)) is None or last.revoked_at is None:
        return
    draw_spot_checks(last, today_too=True)
    close_spot_checks(cell)
    if finding := objections_to(cell, cell.terms.policy).finding:
        detail = f"Spot checks from an earlier grant stand against these terms. {finding.detail}"
        raise Conflict("spot_checks_object", f"{detail} An operator must change the terms or restart the cell.")


def _issue(cell: Cell, certificate: Certificate, approver: User) -> None:
    grant = Grant.objects.create(
        cell=cell,
        certificate=certificate,
        revision=cell.revision,
        max_retries=cell.terms.reflection.max_retries,
        drawn_through=last_call_id(),
    )
    record(
        "grant.issued",
        actor=approver.name,
        subject=cell.name,
        grant=grant.pk,
        certificate=certificate.pk,
        fingerprint=cell.identity.fingerprint,
        max_retries=grant.max_retries,
    )
    webhooks.announce(
        "grant.issued", cell=cell.name, fingerprint=cell.identity.fingerprint, max_retries=grant.max_retries
    )
    announce_suspension(grant)  # The judge may be down, or the cell owe work from an earlier grant.
    jobs.schedule(MONITOR, [cell.pk])

"""The only ways to a grant: a confirmation, and the cut-over of a successor that was confirmed."""

from collections.abc import Mapping

from certification.labels.spot_checks import close_spot_checks
from certification.lifecycle.candidacies import Cause, find_candidacy, withdraw_certificate
from certification.lifecycle.certificates import decline, sign
from certification.lifecycle.progress import advance_candidacy, weighing
from certification.models import Candidacy, Certificate
from core import jobs
from core.errors import Conflict
from core.ledger.writing import record
from core.models import User
from grants import webhooks
from grants.models import Grant, latest_grant
from grants.monitoring.announcements import announce_suspension
from grants.monitoring.objections import objections_to
from grants.monitoring.pacing import inherited_pace
from grants.monitoring.rounds import MONITOR
from grants.monitoring.sampling import draw_spot_checks
from grants.revocation import revoke_leftover
from judges.calls.withdrawing import finish_withdrawals_at_once
from judges.cells import last_call_id, lock_cell, why_ungrantable
from judges.contracts.schema import Policy
from judges.models import Cell


@weighing
def confirm(
    cell: Cell,
    *,
    approver: User,
    approved: bool,
    evidence_digest: str | None,
    note: str,
    outliers: Mapping[str, str] | None = None,
    successor: bool = False,
) -> Certificate | None:
    """Sign or decline. Where reflection is requested and allowed, signing issues the grant too.

    A successor's grant waits for its cut-over.
    """
    cell = lock_cell(cell.pk)
    candidacy = find_candidacy(cell, successor=successor)
    if not approved:
        decline(candidacy, approver=approver, evidence_digest=evidence_digest, note=note, outliers=outliers)
        return None
    if not successor:
        revoke_leftover(cell)
        _answer_for_earlier_grants(cell)
    certificate = sign(candidacy, approver=approver, evidence_digest=evidence_digest, note=note, outliers=outliers)
    if not successor and not why_ungrantable(cell):
        _issue(cell, certificate, approver.name)
    return certificate


def on_cut_over(*, cell: Cell, candidacy: Candidacy, actor: str, **_: object) -> None:
    """Issue a certified successor's grant, in the transaction that ended its predecessor's."""
    if last := latest_grant(cell):
        _draw_what_is_owed(cell, last)
    if hindrance := spot_checks_against(cell, cell.terms.policy):
        withdraw_certificate(candidacy, Cause.NOT_CUT_OVER, hindrance, actor=actor)
        advance_candidacy(candidacy, actor=actor)
    elif candidacy.certificate and not why_ungrantable(cell):
        _issue(cell, candidacy.certificate, actor)


def spot_checks_against(cell: Cell, policy: Policy) -> str:
    """Say why the cell's spot checks allow no cut-over under this policy; "" if they allow it."""
    overdue, finding = objections_to(cell, policy)
    return finding.detail if finding else "The cell's spot checks are overdue." if overdue else ""


def _answer_for_earlier_grants(cell: Cell) -> None:
    """Draw what the last grant still owes, and refuse if spot checks speak against the terms being signed."""
    if (last := latest_grant(cell)) is None or last.revoked_at is None:
        return
    _draw_what_is_owed(cell, last)
    if finding := objections_to(cell, cell.terms.policy).finding:
        detail = f"Spot checks from an earlier grant stand against these terms. {finding.detail}"
        raise Conflict("spot_checks_object", f"{detail} An operator must change the terms or restart the cell.")


def _draw_what_is_owed(cell: Cell, last: Grant) -> None:
    """Draw the last grant's remaining spot checks. No job could do it later: a new grant starts after these calls."""
    finish_withdrawals_at_once(cell)
    draw_spot_checks(last, today_too=True)
    close_spot_checks(cell)


def _issue(cell: Cell, certificate: Certificate, actor: str) -> None:
    grant = Grant.objects.create(
        cell=cell,
        certificate=certificate,
        revision=cell.revision,
        max_retries=cell.terms.reflection.max_retries,
        drawn_through=last_call_id(),
        **inherited_pace(latest_grant(cell), certificate.candidacy.method.number),
    )
    record(
        "grant.issued",
        actor=actor,
        subject=cell.name,
        grant=grant.pk,
        certificate=certificate.pk,
        fingerprint=cell.identity.fingerprint,
        max_retries=grant.max_retries,
        monitoring_method=grant.method_number,
    )
    webhooks.announce(
        "grant.issued", cell=cell.name, fingerprint=cell.identity.fingerprint, max_retries=grant.max_retries
    )
    announce_suspension(grant)  # The judge may be down, or the cell owe work from an earlier grant.
    jobs.schedule(MONITOR, [cell.pk])

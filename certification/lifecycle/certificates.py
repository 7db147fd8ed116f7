"""The second key: an approver signs the evidence that they saw, or declines."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from django.utils import timezone

from certification.evidence.dossier import Dossier
from certification.lifecycle.approvals import expect_state, signature
from certification.lifecycle.candidacies import candidacy_of
from certification.lifecycle.progress import advance_candidacy
from certification.lifecycle.separation import require_approver
from certification.models import Candidacy, Certificate, Source
from certification.rules.gate import State
from certification.rules.truth import DISPUTED
from core.canonical import timestamp
from core.errors import Conflict, Refusal
from core.ledger.writing import record
from core.models import LedgerEntry, User
from core.prose import count
from judges.models import Cell

FORMAT = 1


def sign(
    cell: Cell, *, approver: User, evidence_digest: str | None, note: str, outliers: Mapping[str, str] | None
) -> Certificate:
    """Certify a locked cell. `outliers` has a note for each overturned one; without it, `note` answers for all."""
    require_approver(cell, approver)
    dossier = _as_seen(cell, evidence_digest)
    candidacy, overturned = dossier.candidacy, [outlier.response.digest for outlier in dossier.overturned]
    addressed = {digest: note if outliers is None else outliers.get(digest, "") for digest in overturned}
    if silent := [digest for digest, said in addressed.items() if not said]:
        detail = f"Say what you make of each overturned outlier: {count(len(silent), 'is', 'are')} without a note."
        raise Refusal("outliers_unaddressed", detail, outliers=silent)

    now = timezone.now()
    confirmation = signature(approver, note) | {"outliers": addressed}
    document = _document(dossier) | {"issued_at": timestamp(now), "confirmation": confirmation}
    certificate = Certificate.objects.create(candidacy=candidacy, issued_at=now, document=document)
    record("certificate.issued", actor=approver.name, subject=cell.name, id=certificate.pk, **document)
    candidacy.certificate = certificate
    candidacy.save(update_fields=["certificate"])
    advance_candidacy(candidacy, actor=approver.name)
    return certificate


def decline(cell: Cell, *, approver: User, evidence_digest: str | None, note: str) -> None:
    candidacy = _as_seen(cell, evidence_digest).candidacy
    record(
        "confirmation.declined",
        actor=approver.name,
        subject=cell.name,
        candidacy=candidacy.pk,
        evidence_digest=evidence_digest,
        note=note,
    )
    candidacy.decline = signature(approver, note)
    candidacy.save(update_fields=["decline"])
    advance_candidacy(candidacy, actor=approver.name)


def tries(cell: Cell) -> int:
    """How many frames and previews this facet and surface have been tried on. Each has its own 5% risk."""
    alike = Cell.objects.filter(rubric=cell.rubric_id, facet=cell.facet, surface=cell.surface_id)
    previews = LedgerEntry.objects.filter(kind="frame.previewed", subject__in=alike.values("name"))
    return Candidacy.objects.filter(cell__in=alike).exclude(frozen_at=None).count() + previews.count()


def _as_seen(cell: Cell, evidence_digest: str | None) -> Dossier:
    dossier = expect_state(candidacy_of(cell), State.AWAITING_CONFIRMATION)
    if dossier.evidence_digest != evidence_digest or dossier.candidacy.identity != cell.identity:
        raise Conflict("evidence_moved", "The evidence has changed since you read it. Read it again.")
    return dossier


def _document(dossier: Dossier) -> dict[str, Any]:
    candidacy = dossier.candidacy
    bounds = {name: {what: asdict(rate) for what, rate in rates.items()} for name, rates in dossier.rates.items()}
    for name, probing in dossier.probes.items():
        bounds[name]["fabrication_catch"] = asdict(probing.caught)
    return {
        "format": FORMAT,
        "cell": candidacy.cell.name,
        "identity": candidacy.identity.document,
        **dossier.signed_evidence,
        "evidence_digest": dossier.evidence_digest,
        "soak": {name: value for name, value in asdict(dossier.soak).items() if name != "saturated"},
        "bounds": bounds,
        "labels": provenance(dossier),
        "frames_tried": tries(candidacy.cell),
        "soak_approval": candidacy.soak_approval,
    }


def provenance(dossier: Dossier) -> dict[str, Any]:
    """Who labelled the counted responses, and how many of those were imported, carried over or disputed."""
    index, frozen_at = dossier.labels, dossier.candidacy.frozen_at
    assert frozen_at is not None
    given = [index.all_on(row.response_id) for row in dossier.counted]
    settled = [any(one.source == Source.SETTLEMENT for one in row) for row in given]
    unsettled = [DISPUTED in index.resolved(row.response_id).values() for row in dossier.counted]
    people = User.objects.filter(pk__in={one.reviewer_id for row in given for one in row})
    return {
        "counted": len(given),
        "imported": sum(any(one.source == Source.IMPORT for one in row) for row in given),
        "carried_over": sum(any(m.source == Source.REVIEW and m.created_at < frozen_at for m in row) for row in given),
        "disputed": sum(map(max, settled, unsettled)),
        "by": sorted(people.values_list("name", flat=True)),
    }

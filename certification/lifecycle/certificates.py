"""The second key: an approver signs the evidence that they saw, or declines."""

from collections.abc import Mapping

from django.utils import timezone

from certification.evidence.dossier import Dossier
from certification.labels.holds import report_imports
from certification.lifecycle.approvals import expect_state, signature
from certification.lifecycle.progress import advance_candidacy
from certification.lifecycle.separation import require_approver
from certification.models import Candidacy, Certificate, ImportedLabel
from certification.rules.certificate import FORMAT, CertificateDocument, Confirmation, Provenance, SoakFigures
from certification.rules.gate import State
from certification.rules.truth import DISPUTED, Source
from core.canonical import timestamp
from core.errors import Conflict, Refusal
from core.ledger.writing import record
from core.models import LedgerEntry, User
from core.prose import count
from core.sql import one_of
from judges.models import Cell


def sign(
    candidacy: Candidacy, *, approver: User, evidence_digest: str | None, note: str, outliers: Mapping[str, str] | None
) -> Certificate:
    """Certify, with the cell locked. `outliers` has a note for each overturned one, or `note` answers for all."""
    require_approver(candidacy, approver)
    dossier = _as_seen(candidacy, evidence_digest)
    cell, overturned = candidacy.cell, [outlier.response.digest for outlier in dossier.overturned]
    addressed = {digest: note if outliers is None else outliers.get(digest, "") for digest in overturned}
    if silent := [digest for digest, said in addressed.items() if not said]:
        detail = f"Say what you make of each overturned outlier: {count(len(silent), 'is', 'are')} without a note."
        raise Refusal("outliers_unaddressed", detail, outliers=silent)

    now = timezone.now()
    confirmation = Confirmation(**signature(approver, note), outliers=addressed)
    document = _document(dossier, timestamp(now), confirmation).model_dump(mode="json", exclude_unset=True)
    certificate = Certificate.objects.create(candidacy=candidacy, issued_at=now, document=document)
    record("certificate.issued", actor=approver.name, subject=cell.name, id=certificate.pk, **document)
    candidacy.certificate = certificate
    candidacy.save(update_fields=["certificate"])
    advance_candidacy(candidacy, actor=approver.name)
    return certificate


def decline(
    candidacy: Candidacy, *, approver: User, evidence_digest: str | None, note: str, outliers: Mapping[str, str] | None
) -> None:
    """Reject, with the cell locked. What was written of the outliers is kept as part of the reason."""
    cell = _as_seen(candidacy, evidence_digest).candidacy.cell
    remarks = [f"On the outlier {digest[:12]}: {said}" for digest, said in (outliers or {}).items() if said]
    note = "\n".join([note, *remarks])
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


def _as_seen(candidacy: Candidacy, evidence_digest: str | None) -> Dossier:
    dossier, cell = expect_state(candidacy, State.AWAITING_CONFIRMATION), candidacy.cell
    if dossier.evidence_digest != evidence_digest or candidacy.identity not in (cell.identity, cell.staged_identity):
        raise Conflict("evidence_moved", "The evidence has changed since you read it. Read it again.")
    return dossier


def _document(dossier: Dossier, issued_at: str, confirmation: Confirmation) -> CertificateDocument:
    candidacy = dossier.candidacy
    probed = {name: {"fabrication_catch": probing.caught} for name, probing in dossier.probes.items()}
    return CertificateDocument(
        **dossier.signed_evidence.model_dump(exclude_unset=True),
        format=FORMAT,
        cell=candidacy.cell.name,
        identity=candidacy.identity.document,
        evidence_digest=dossier.evidence_digest,
        soak=SoakFigures(**vars(dossier.soak)),
        bounds={name: rates | probed.get(name, {}) for name, rates in dossier.rates.items()},
        labels=provenance(dossier),
        frames_tried=tries(candidacy.cell),
        soak_approval=candidacy.soak_approval,
        issued_at=issued_at,
        confirmation=confirmation,
    )


def provenance(dossier: Dossier) -> Provenance:
    """Say who labelled the counted responses, and how far their labels can be trusted."""
    index, frozen_at = dossier.labels, dossier.candidacy.frozen_at
    assert frozen_at is not None
    rows = [index.all_on(row.response_id) for row in dossier.weighed]
    settled = [any(label.source == Source.SETTLEMENT for label in row) for row in rows]
    unsettled = [DISPUTED in index.resolved(row.response_id).values() for row in dossier.weighed]
    people = User.objects.filter(pk__in={label.reviewer for row in rows for label in row})
    imported = ImportedLabel.objects.filter(one_of("label_id", [label.id for row in rows for label in row]))
    attested = dict(imported.exclude(label_import__attestation=None).values_list("label", "label_import__attestation"))
    return Provenance(
        counted=len(rows),
        imported=sum(any(label.source == Source.IMPORT for label in row) for row in rows),
        carried_over=sum(
            any(one.source == Source.REVIEW and one.created_at < frozen_at for one in row) for row in rows
        ),
        disputed=sum(map(max, settled, unsettled)),
        checked=sum(
            settles or len({label.reviewer for label in row}) > 1 for row, settles in zip(rows, settled, strict=True)
        ),
        overturned=sum(index.first_answer_reversed(row.response_id) for row in dossier.weighed),
        hand_picked=sum(row.earlier is not None for row in dossier.weighed),
        attested=sum(any(label.id in attested for label in row) for row in rows),
        attested_by=sorted({attestation["by"] for attestation in attested.values()}),
        held=report_imports(dossier.candidacy.cell.surface_id, dossier.dimensions).held,
        by=sorted(people.values_list("name", flat=True)),
    )

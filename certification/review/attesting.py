"""Attesting that people made an import's labels, so that they count even though they agree with a judge."""

from collections.abc import Collection, Mapping
from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone
from pydantic import BaseModel

from certification.jobs import request_refresh
from certification.labels.saving import NewLabel, lock_surface, open_disputes_over
from certification.lifecycle.progress import weighing
from certification.lifecycle.shared_labels import advance_cells_at_stake
from certification.models import ImportedLabel, LabelImport
from certification.rules.certificate import Approval
from certification.rules.truth import Answer
from core.canonical import timestamp
from core.errors import NotFound
from core.ledger.writing import record, tip
from core.locks import Lock, hold
from judges.models import Cell, Identity


class Hold(BaseModel):
    """Why an import's labels on one dimension were held."""

    dimension: str
    labels: int
    judge: str  # The cell whose verdicts they repeat.
    agreed: int
    compared: int


class ImportSummary(BaseModel):
    id: int
    import_id: int | None  # Of its file, which can be withdrawn.
    reviewer: str
    entered_by: str
    created_at: datetime
    labels: int
    held: int
    holds: list[Hold]
    attestation: Approval | None


def imports_for(cell: Cell) -> QuerySet[LabelImport]:
    """List the imports that a cell may count: those of its surface, since labels are shared."""
    return LabelImport.objects.filter(surface=cell.surface_id, file__withdrawal=None).select_related("reviewer")


def summarise(source: LabelImport) -> ImportSummary:
    holds = [Hold(**one) for one in source.held.values()]
    return ImportSummary(
        id=source.pk,
        import_id=source.file_id,
        reviewer=source.reviewer.name,
        entered_by=source.entered_by,
        created_at=source.created_at,
        labels=sum(source.sizes.values()),
        held=0 if source.attestation else sum(one.labels for one in holds),
        holds=holds,
        attestation=source.attestation,
    )


@weighing
def attest(cell: Cell, import_ids: Collection[int], *, actor: str, note: str = "") -> None:
    """Record that people made these imports' labels, and release any that were held. A second time does nothing."""
    attest_locked(cell, lock_surface(cell.surface_id), import_ids, actor=actor, note=note)


def attest_locked(
    cell: Cell, cells: Mapping[int, Cell], import_ids: Collection[int], *, actor: str, note: str = ""
) -> None:
    """Do the same where the surface's `cells` are locked already."""
    hold(Lock.LEDGER)
    imports = imports_for(cell).in_bulk(import_ids)
    if unknown := set(import_ids) - imports.keys():
        raise NotFound("unknown_import", f"The surface {cell.surface.name} has no import of labels {min(unknown)}.")
    released = 0
    for _, source in sorted(imports.items()):
        if source.attestation is None:
            facts = {"import": source.pk, "reviewer": source.reviewer.name, "note": note}
            record("labels.attested", actor=actor, subject=cell.surface.name, **facts)
            source.attestation = {"by": actor, "at": timestamp(timezone.now()), "note": note}
            source.changed_at_entry, _ = tip()
            source.save(update_fields=["attestation", "changed_at_entry"])
            released += _release(source)
    if released:
        advance_cells_at_stake(cells, actor=actor)
    request_refresh(cells)


def _release(source: LabelImport) -> int:
    """Let its held labels count, and say how many there were."""
    held = ImportedLabel.objects.filter(label_import=source).exclude(held_at_entry=None)
    rows = list(held.values_list("label__response_id", "label__question_digest", "label__value"))
    held.update(held_at_entry=None)
    judges = Identity.objects.filter(cell__surface=source.surface_id) if rows else []
    asked = {dimension.question_digest: dimension for judge in judges for dimension in judge.dimensions}
    released = [NewLabel(response, asked[question], Answer(value)) for response, question, value in rows]
    open_disputes_over(released, source.reviewer)
    return len(released)

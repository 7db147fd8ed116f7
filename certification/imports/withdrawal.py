"""Withdrawing an import. It never drops bad news: a cell that has counted any of it is cut, once a person agrees."""

from collections.abc import Iterable

from django.db import transaction
from django.utils import timezone
from pydantic import BaseModel

from certification.evidence.calls import since_cut
from certification.evidence.withdrawn import known_mistakes
from certification.imports.reliance import reliance_on_calls, reliance_on_labels
from certification.jobs import request_refresh
from certification.labels.saving import lock_surface
from certification.labels.withdrawing import withdraw_labels
from certification.lifecycle.candidacies import Cause, live_candidacies, start_again
from certification.lifecycle.cuts import labels_lost_in_a_cut
from core.canonical import compact, digest, timestamp
from core.errors import Conflict, NotFound
from core.ledger.writing import record
from core.prose import count
from judges.calls.withdrawing import calls_of, withdraw_calls
from judges.cells import cells
from judges.importers.recording import describe_import, subject_of
from judges.models import Cell, Import, Use


class Cut(BaseModel):
    cell: str
    because: str
    labels: int  # People's labels that will no longer count for it, whoever gave them.
    certified: bool

    @property
    def in_words(self) -> str:
        revoked = "Its certificate is withdrawn, and any grant revoked. " * self.certified
        return (
            f"{self.cell} will be cut, because {self.because}. {revoked}{count(self.labels, 'label')} will stop "
            "counting for it, and it starts again on responses first seen afterwards. Importing the same responses "
            "again will not bring them back."
        )


class Effects(BaseModel):
    """What withdrawing an import would do now."""

    cuts: list[Cut]
    mistakes: int  # Calls that labels speak against. Unless the cell is cut, its soak will wait for their return.
    confirmation: str  # Give it back to agree to the cuts. It changes when they do.

    @property
    def warnings(self) -> list[str]:
        mistakes = (
            f"Labels show that the judge was wrong on {self.mistakes:,} of these calls. Until they are imported "
            "again, or the cell is restarted, no soak that keeps other earlier responses can be approved."
        )
        return [cut.in_words for cut in self.cuts] + [mistakes] * bool(self.mistakes)


def find_import(import_id: int) -> Import:
    found = (
        Import.objects.select_related("cell", "surface").filter(pk=import_id).first() if import_id < 10**18 else None
    )
    if found is None:
        raise NotFound("unknown_import", f"There is no import {import_id}.")
    return found


def effects_of(stored: Import) -> Effects:
    if withdrawal := stored.withdrawal:
        raise Conflict("already_withdrawn", f"Import {stored.pk} has already been withdrawn, by {withdrawal['by']}.")
    around = cells().filter(surface=stored.surface_id).order_by("name")
    if stored.kind == Import.Kind.LABELS:
        reasons = {cell: next(reliance_on_labels(cell, stored), None) for cell in around}
    else:
        reasons = {
            cell: next(reliance_on_calls(cell, calls_of(stored)), None)
            for cell in around.filter(pk=stored.cell_id or 0)
        }
    cuts = [_cut(cell, because) for cell, because in reasons.items() if because]
    mistakes = 0 if cuts else len(_mistakes_in(stored, reasons))
    agreed = [stored.pk, stored.counts["new"], mistakes, [cut.model_dump() for cut in cuts]]
    return Effects(cuts=cuts, mistakes=mistakes, confirmation=digest("withdrawal", compact(agreed))[:16])


def _mistakes_in(stored: Import, around: Iterable[Cell]) -> list[int]:
    """List the mistakes that a soak would lack. Retries are never in one."""
    return [
        pk
        for cell in around
        if cell.pk == stored.cell_id
        for pk in known_mistakes(calls_of(stored).filter(since_cut(cell)).exclude(use=Use.RETRY))
    ]


def _cut(cell: Cell, because: str) -> Cut:
    certified = live_candidacies().filter(cell=cell).exclude(certificate=None).exists()
    return Cut(cell=cell.name, because=because, labels=labels_lost_in_a_cut(cell), certified=certified)


@transaction.atomic
def withdraw_import(import_id: int, *, actor: str, note: str = "", confirmation: str | None = None) -> Import:
    """Withdraw an import. If that cuts any cell, `confirmation` must be that of the effects as they are now."""
    locked = lock_surface(find_import(import_id).surface_id)
    stored = find_import(import_id)
    effects = effects_of(stored)
    _require_agreement(effects, confirmation)
    cut = [one.cell for one in effects.cuts]
    for cell in locked.values():
        if cell.name in cut:
            detail = f"{actor} withdrew import {stored.pk}, which the cell had counted. {note}".strip()
            start_again(cell, Cause.RESTARTED, detail, actor=actor)
    stored.withdrawal = {"by": actor, "at": timestamp(timezone.now()), "note": note, "cut": cut}
    stored.withdrawal["mistakes"] = _mistakes_in(stored, locked.values())
    stored.save(update_fields=["withdrawal"])
    record("import.withdrawn", actor=actor, subject=subject_of(stored), **describe_import(stored), note=note, cut=cut)
    if stored.kind == Import.Kind.LABELS:
        withdraw_labels(stored, actor=actor)
    else:
        withdraw_calls(locked[stored.cell_id or 0], calls_of(stored))
    request_refresh(locked)
    return stored


def _require_agreement(effects: Effects, confirmation: str | None) -> None:
    if confirmation == effects.confirmation or not (confirmation or effects.cuts):
        return
    code, lead = (
        ("stale_confirmation", "Nothing was withdrawn: what it would do has changed since you looked.")
        if confirmation
        else ("confirmation_needed", "Nothing was withdrawn, since that needs your confirmation.")
    )
    raise Conflict(code, " ".join([lead, *effects.warnings]), effects=effects.model_dump())

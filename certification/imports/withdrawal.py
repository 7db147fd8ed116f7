"""Withdrawing an import. It never drops bad news: a cell that has counted any of it is cut, once a person agrees."""

from collections.abc import Iterable

from django.db.models import Max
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
from certification.lifecycle.samples import drawn_and_spent
from certification.lifecycle.unmoved import history_of
from core.canonical import compact, digest, timestamp
from core.errors import Conflict, NotFound
from core.ledger.writing import record
from core.locks import locked_after
from core.models import LedgerEntry
from core.prose import count
from judges.calls.withdrawing import begin_withdrawing, calls_of, finish_withdrawals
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


def withdraw_import(import_id: int, *, actor: str, note: str = "", confirmation: str | None = None) -> Import:
    """Withdraw an import. If that cuts any cell, `confirmation` must be that of the effects as they are now.

    The effects are found before the surface is locked, and stand if nothing that could rely on the import has moved.
    The cuts and the record then commit together; the calls of a large import follow, a few at a time.
    """
    surface = find_import(import_id).surface

    def weigh() -> tuple[Effects, list[int]]:
        stored = find_import(import_id)
        effects = effects_of(stored)
        uncut = cells().filter(surface=surface).exclude(name__in=[one.cell for one in effects.cuts])
        return effects, _mistakes_in(stored, uncut)

    weighing = locked_after(weigh, lock=lambda: lock_surface(surface.pk), mark=lambda: _mark(import_id))
    with weighing as (locked, (effects, mistakes)):
        _require_agreement(effects, confirmation)
        stored, cut = find_import(import_id), [one.cell for one in effects.cuts]
        for cell in locked.values():
            if cell.name in cut:
                detail = f"{actor} withdrew import {stored.pk}, which the cell had counted. {note}".strip()
                start_again(cell, Cause.RESTARTED, detail, actor=actor)
        at = timestamp(timezone.now())
        stored.withdrawal = {"by": actor, "at": at, "note": note, "cut": cut, "mistakes": mistakes}
        stored.save(update_fields=["withdrawal"])
        facts = describe_import(stored) | {"note": note, "cut": cut}
        record("import.withdrawn", actor=actor, subject=subject_of(stored), **facts)
        if stored.kind == Import.Kind.LABELS:
            withdraw_labels(stored, actor=actor)
        else:
            begin_withdrawing(locked[stored.cell_id or 0], stored)
        request_refresh(locked)  # That job also finishes the withdrawal, if this process cannot.
    if stored.cell:
        finish_withdrawals(stored.cell)
    return stored


def _mark(import_id: int) -> object:
    """Sum up the import's own rows, its surface's labels, and all that each cell there has drawn or counted."""
    stored = find_import(import_id)
    labelled = LedgerEntry.objects.filter(subject=stored.surface.name).aggregate(Max("seq"))
    around = Cell.objects.filter(surface=stored.surface_id).only("name").order_by("id")
    return stored.counts, labelled, [(history_of(cell), drawn_and_spent(cell)) for cell in around]


def _require_agreement(effects: Effects, confirmation: str | None) -> None:
    if confirmation == effects.confirmation or not (confirmation or effects.cuts):
        return
    code, lead = (
        ("stale_confirmation", "Nothing was withdrawn: what it would do has changed since you looked.")
        if confirmation
        else ("confirmation_needed", "Nothing was withdrawn, since that needs your confirmation.")
    )
    raise Conflict(code, " ".join([lead, *effects.warnings]), effects=effects.model_dump())

"""Applying a contract: upsert by name, delete nothing, and tell higher apps what is no longer valid."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any

from django.db.models import OuterRef, Subquery
from django.utils import timezone

from core.ledger.writing import record, record_on_each
from judges import signals
from judges.cells import lock_cells
from judges.contracts.planning import APPLIED, CellPlan, Plan
from judges.models import Cell, Identity, Judge, Rubric, Surface, newest_call_id

REVISED = "cell.revised"


def lock_planned(planned: Sequence[CellPlan]) -> dict[str, Cell]:
    return {cell.name: cell for cell in lock_cells("id", [one.cell.pk for one in planned])} if planned else {}


def apply_plan(plan: Plan, locked: Mapping[str, Cell], *, actor: str) -> None:
    """Carry out a plan that still stands. Other contracts are kept out, and the cells that it updates are `locked`."""
    contract, catalogue = plan.contract, plan.catalogue
    # Saved even where nothing differs: the fingerprint, not the diff, decides what counts as a change.
    for judge in contract.judges:
        stored = {"spec": judge.model_dump(mode="json")}
        catalogue.judges[judge.name], _ = Judge.objects.update_or_create(name=judge.name, defaults=stored)
    for rubric in contract.rubrics:
        stored = {"spec": rubric.model_dump(mode="json")}
        catalogue.rubrics[rubric.name], _ = Rubric.objects.update_or_create(name=rubric.name, defaults=stored)
    _upsert_surfaces(plan)
    for planned in plan.updated:
        update_cell(locked[planned.cell.name], planned, actor=actor)
    if plan.created:
        _create_cells(plan, actor)
    if plan.changes:
        record(APPLIED, actor=actor, contract=plan.document, changes=[one.model_dump() for one in plan.changes])


def _upsert_surfaces(plan: Plan) -> None:
    stored, new = plan.catalogue.surfaces, []
    for spec in plan.contract.surfaces:
        if spec.name not in stored:
            new.append(Surface(name=spec.name, trace_url=spec.trace_url or ""))
        elif stored[spec.name].trace_url != (spec.trace_url or ""):
            Surface.objects.filter(name=spec.name).update(trace_url=spec.trace_url or "")
    stored |= {surface.name: surface for surface in Surface.objects.bulk_create(new)}


def _create_cells(plan: Plan, actor: str) -> None:
    catalogue = plan.catalogue
    for cell, spec, _ in plan.created:
        cell.judge, cell.rubric = catalogue.judges[spec.judge], catalogue.rubrics[spec.rubric]
        cell.facet, cell.surface, cell.changed_by = spec.facet, catalogue.surfaces[spec.surface], actor
        cell.stored_terms, cell.telemetry = spec.terms.model_dump(), spec.telemetry.document()
    cells = Cell.objects.bulk_create(one.cell for one in plan.created)
    for one in plan.created:
        one.identity.created_at = timezone.now()
    for identity in Identity.objects.bulk_create(one.identity for one in plan.created):
        identity.cell.current_identity = identity
    its_identity = Subquery(Identity.objects.filter(cell=OuterRef("pk")).values("pk"))
    Cell.objects.filter(pk__in=[cell.pk for cell in cells]).update(current_identity=its_identity)
    record_on_each(REVISED, [(cell.name, _revision_of(cell)) for cell in cells], actor=actor)
    signals.cells_created.send(Cell, cells=cells, actor=actor)


def update_cell(cell: Cell, planned: CellPlan, *, actor: str) -> None:
    """Give a locked cell its new identity, terms and telemetry."""
    if planned.revision():
        _revise(cell, planned, actor)
    if planned.remapping():
        cell.telemetry = planned.spec.telemetry.document()
        cell.save(update_fields=["telemetry"])


def stored_identity(planned: CellPlan) -> Identity:
    """Store the planned identity, unless the cell has it. The cell is locked, and the plan is left as it was."""
    if (identity := planned.known_identity()).pk is None:
        identity = copy(identity)
        identity.created_at = timezone.now()  # Labels from before this may have been tuned on.
        identity.save()
    return identity


def _revise(cell: Cell, planned: CellPlan, actor: str) -> None:
    old, new = cell.identity, stored_identity(planned)
    cell.needs_fingerprint |= old != new and _looks_like_its_past(cell, new)
    cell.current_identity, cell.stored_terms = new, planned.terms.model_dump()
    cell.revision, cell.changed_by = cell.revision + 1, actor
    if old != new:
        rolling = new == cell.staged_identity
        cell.replaced_identity, cell.replaced_at = (old, timezone.now()) if rolling else (None, None)
    cell.save()
    _record_revision(cell, actor)
    (signals.terms_changed if old == new else signals.identity_changed).send(Cell, cell=cell, actor=actor)


def _looks_like_its_past(cell: Cell, new: Identity) -> bool:
    """Whether a call that gives only its model could belong to an earlier identity as well as to `new`."""
    others = cell.identities.exclude(fingerprint=new.fingerprint)  # Asking for it would not tell those apart.
    if cell.identity.model != new.model:
        others = others.filter(model=new.model)
    return any(others.values_list(newest_call_id(), flat=True))


def _record_revision(cell: Cell, actor: str) -> None:
    record(REVISED, actor=actor, subject=cell.name, **_revision_of(cell))


def _revision_of(cell: Cell) -> dict[str, Any]:
    return {
        "revision": cell.revision,
        "fingerprint": cell.identity.fingerprint,
        "order_digest": cell.identity.order_digest,
        "identity": cell.identity.document,
        "terms": cell.stored_terms,
    }

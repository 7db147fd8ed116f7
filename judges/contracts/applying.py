"""Applying a contract: upsert by name, delete nothing, and tell higher apps what is no longer valid."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Q
from django.utils import timezone

from core.ledger.writing import record
from core.locks import Lock, hold
from judges import signals
from judges.cells import contract_warnings, lock_cells
from judges.contracts.catalogue import Catalogue
from judges.contracts.differences import Change, Difference, differences
from judges.contracts.routing import mapped_cells, service_routes
from judges.contracts.schema import CellSpec, Contract, JudgeSpec, RubricSpec
from judges.identity import rubric_document
from judges.models import Call, Cell, Identity, Judge, Rubric, Surface


@dataclass
class Applied:
    changes: list[Change]
    warnings: list[str]


def lock_for(contract: Contract) -> dict[str, Cell]:
    """Lock every cell that the contract could change, and keep other contracts out."""
    hold(Lock.CONTRACTS)
    judges = {spec.name for spec in contract.judges} | {spec.judge for spec in contract.cells}
    touched = Q(judge__name__in=judges) | Q(rubric__name__in=[spec.name for spec in contract.rubrics])
    return {cell.name: cell for cell in lock_cells(Cell.objects.filter(touched))}


def apply_contract(contract: Contract, locked: dict[str, Cell], *, actor: str) -> Applied:
    existing = dict(locked)
    changes = [
        *_upsert("judge", Judge, contract.judges, _judge_document),
        *_upsert("rubric", Rubric, contract.rubrics, rubric_document),
        *_upsert_surfaces(contract),
    ]
    catalogue = Catalogue(contract)
    specs = catalogue.cells(existing)
    warnings = []
    for name, spec in specs.items():
        if name in existing:
            changes += _update(existing[name], spec, catalogue, actor)
        else:
            existing[name] = _create(spec, catalogue, actor)
            changes.append(Change(kind="cell", name=name, action="created"))
        warnings += [f"{name}: {warning}" for warning in contract_warnings(existing[name])]
    service_routes(mapped_cells())  # For its refusal: one judge's scores must not reach another's cell.
    if changes:
        document = contract.model_dump(mode="json", exclude_unset=True)
        record("contract.applied", actor=actor, contract=document, changes=[c.model_dump() for c in changes])
    return Applied(changes, warnings)


def _judge_document(spec: JudgeSpec) -> dict[str, Any]:
    return spec.model_dump() | {"fallback_models": sorted(set(spec.fallback_models))}


def _upsert(
    kind: Literal["judge", "rubric"],
    model: type[Judge] | type[Rubric],
    specs: list[JudgeSpec] | list[RubricSpec],
    document: Callable[[Any], dict[str, Any]],
) -> Iterator[Change]:
    for spec in specs:
        stored = spec.model_dump(mode="json")
        row, created = model.objects.get_or_create(name=spec.name, defaults={"spec": stored})
        if created:
            yield Change(kind=kind, name=spec.name, action="created")
            continue
        if found := list(differences(document(spec.model_validate(row.spec)), document(spec))):
            yield Change(kind=kind, name=spec.name, action="updated", differences=found)
        # Saved even so: the fingerprint, not the diff, decides what counts as a change.
        model.objects.filter(pk=row.pk).update(spec=stored)


def _upsert_surfaces(contract: Contract) -> Iterator[Change]:
    for spec in contract.surfaces:
        row, created = Surface.objects.get_or_create(name=spec.name, defaults={"trace_url": spec.trace_url or ""})
        if created:
            yield Change(kind="surface", name=spec.name, action="created")
        elif found := list(differences(row.trace_url or None, spec.trace_url, "trace_url")):
            Surface.objects.filter(pk=row.pk).update(trace_url=spec.trace_url or "")
            yield Change(kind="surface", name=spec.name, action="updated", differences=found)


def _create(spec: CellSpec, catalogue: Catalogue, actor: str) -> Cell:
    cell = Cell.objects.create(
        name=spec.name,
        judge=catalogue.judges[spec.judge],
        rubric=catalogue.rubrics[spec.rubric],
        facet=spec.facet,
        surface=catalogue.surfaces[spec.surface],
        stored_terms=spec.terms.model_dump(),
        telemetry=spec.telemetry.document(),
        changed_by=actor,
    )
    cell.current_identity = catalogue.identity(cell, spec)
    cell.save(update_fields=["current_identity"])
    _record_revision(cell, actor)
    signals.identity_changed.send(Cell, cell=cell, actor=actor)
    return cell


def _update(cell: Cell, spec: CellSpec, catalogue: Catalogue, actor: str) -> list[Change]:
    found = [*_revise(cell, spec, catalogue, actor), *_map_telemetry(cell, spec)]
    return [Change(kind="cell", name=cell.name, action="updated", differences=found)] if found else []


def _map_telemetry(cell: Cell, spec: CellSpec) -> list[Difference]:
    if found := list(differences(cell.telemetry, spec.telemetry.document(), "telemetry")):
        cell.telemetry = spec.telemetry.document()
        cell.save(update_fields=["telemetry"])
    return found


def _revise(cell: Cell, spec: CellSpec, catalogue: Catalogue, actor: str) -> list[Difference]:
    """Give the cell its new identity and terms, if either differs."""
    old, new = cell.identity, catalogue.identity(cell, spec)
    found = list(differences(_summary(old, cell.terms.model_dump()), _summary(new, spec.terms.model_dump())))
    if not found:
        return []
    cell.needs_fingerprint |= old != new and _looks_like_its_past(cell, new)
    cell.current_identity, cell.stored_terms = new, spec.terms.model_dump()
    cell.revision, cell.changed_by = cell.revision + 1, actor
    if old != new:
        rolling = new == cell.staged_identity
        cell.replaced_identity, cell.replaced_at = (old, timezone.now()) if rolling else (None, None)
    cell.save()
    _record_revision(cell, actor)
    (signals.terms_changed if old == new else signals.identity_changed).send(Cell, cell=cell, actor=actor)
    return found


def _summary(identity: Identity, terms: dict[str, Any]) -> dict[str, Any]:
    digests = {"fingerprint": identity.fingerprint, "order_digest": identity.order_digest or None}
    return {**digests, "scope": identity.document["scope"], **terms}


def _looks_like_its_past(cell: Cell, new: Identity) -> bool:
    """Whether a call that gives only its model could belong to an earlier identity as well as to `new`."""
    others = cell.identities.exclude(fingerprint=new.fingerprint)  # Asking for it would not tell those apart.
    if cell.identity.model != new.model:
        others = others.filter(model=new.model)
    return Call.objects.filter(identity__in=others).exists()


def _record_revision(cell: Cell, actor: str) -> None:
    record(
        "cell.revised",
        actor=actor,
        subject=cell.name,
        revision=cell.revision,
        fingerprint=cell.identity.fingerprint,
        order_digest=cell.identity.order_digest,
        identity=cell.identity.document,
        terms=cell.stored_terms,
    )

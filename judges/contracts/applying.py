"""Applying a contract: upsert by name, delete nothing, and tell higher apps what is no longer valid."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from django.db.models import Q

from core.canonical import sha256
from core.ledger.writing import record
from core.locks import Lock, hold
from core.prose import near
from core.validation import faulty
from judges import signals
from judges.cells import contract_warnings, lock_cells
from judges.contracts.differences import Change, differences
from judges.contracts.reading import INVALID
from judges.contracts.schema import CellSpec, Contract, Facet, JudgeSpec, RubricSpec
from judges.identity import fingerprint, identity_document, rubric_document, setup_digest
from judges.models import Call, Cell, Identity, Judge, Rubric, Surface
from judges.property_order import order_digest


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
        *_add_surfaces(contract),
    ]
    catalogue = Catalogue()
    # A cell that the contract does not list still changes with its judge and its rubric.
    specs = {name: _spec_of(cell) for name, cell in existing.items()} | {c.name: c for c in contract.cells}
    places = {spec.name: f"cells[{index}]" for index, spec in enumerate(contract.cells)}
    if faults := [
        fault for name, spec in specs.items() for fault in catalogue.faults(spec, places.get(name), name in existing)
    ]:
        raise faulty(INVALID, faults)

    warnings = []
    for name, spec in specs.items():
        if name in existing:
            changes += _update(existing[name], spec, catalogue, actor)
        else:
            existing[name] = _create(spec, catalogue, actor)
            changes.append(Change(kind="cell", name=name, action="created"))
        warnings += [f"{name}: {warning}" for warning in contract_warnings(existing[name])]
    if changes:
        document = contract.model_dump(mode="json", exclude_unset=True)
        record("contract.applied", actor=actor, contract=document, changes=[c.model_dump() for c in changes])
    return Applied(changes, warnings)


class Catalogue:
    """Every judge, rubric and surface, as they are once the contract's own have been saved."""

    def __init__(self) -> None:
        self.judges = Judge.objects.in_bulk(field_name="name")
        self.rubrics = Rubric.objects.in_bulk(field_name="name")
        self.surfaces = Surface.objects.in_bulk(field_name="name")
        self.rubric_specs = {name: RubricSpec.model_validate(row.spec) for name, row in self.rubrics.items()}

    def facets(self, rubric: str) -> dict[str, Facet]:
        return {facet.name: facet for facet in self.rubric_specs[rubric].facets}

    def faults(self, spec: CellSpec, place: str | None, exists: bool) -> Iterator[str]:
        for kind, known in (("judge", self.judges), ("rubric", self.rubrics), ("surface", self.surfaces)):
            if (name := getattr(spec, kind)) not in known:
                yield f"{place}.{kind}: there is no {kind} {name!r}.{near(name, known)}"
        if spec.rubric not in self.rubrics or spec.facet in (facets := self.facets(spec.rubric)):
            return
        if not exists:
            yield f"{place}.facet: {spec.rubric!r} has no facet {spec.facet!r}.{near(spec.facet, facets)}"
        elif not spec.retired:
            yield f"rubrics: {spec.rubric!r} drops the facet {spec.facet!r}. Retire the cell {spec.name} as well."

    def identity(self, cell: Cell, spec: CellSpec) -> Identity:
        facet = self.facets(spec.rubric).get(spec.facet)
        if facet is None:  # A retired cell may outlive its facet.
            return cell.identity
        judge = JudgeSpec.model_validate(self.judges[spec.judge].spec)
        document = identity_document(
            judge=judge, rubric=self.rubric_specs[spec.rubric], facet=spec.facet, surface=spec.surface, scope=spec.scope
        )
        details = {
            "document": document,
            "facet": facet.model_dump(mode="json"),
            "model": judge.model,
            "prompt_sha256": sha256(judge.prompt),
            "setup_digest": setup_digest(document),
        }
        return Identity.objects.get_or_create(
            cell=cell, fingerprint=fingerprint(document), order_digest=order_digest(judge.params), defaults=details
        )[0]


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


def _add_surfaces(contract: Contract) -> Iterator[Change]:
    for spec in contract.surfaces:
        if Surface.objects.get_or_create(name=spec.name)[1]:
            yield Change(kind="surface", name=spec.name, action="created")


def _spec_of(cell: Cell) -> CellSpec:
    return CellSpec(**cell.identity.document["cell"], scope=cell.identity.scope, **cell.stored_terms)


def _create(spec: CellSpec, catalogue: Catalogue, actor: str) -> Cell:
    cell = Cell.objects.create(
        name=spec.name,
        judge=catalogue.judges[spec.judge],
        rubric=catalogue.rubrics[spec.rubric],
        facet=spec.facet,
        surface=catalogue.surfaces[spec.surface],
        stored_terms=spec.terms.model_dump(),
        changed_by=actor,
    )
    cell.current_identity = catalogue.identity(cell, spec)
    cell.save(update_fields=["current_identity"])
    _record_revision(cell, actor)
    signals.identity_changed.send(Cell, cell=cell, actor=actor)
    return cell


def _update(cell: Cell, spec: CellSpec, catalogue: Catalogue, actor: str) -> list[Change]:
    old, new = cell.identity, catalogue.identity(cell, spec)
    found = list(differences(_summary(old, cell.terms.model_dump()), _summary(new, spec.terms.model_dump())))
    if not found:
        return []
    cell.needs_fingerprint |= old != new and _looks_like_its_past(cell, new)
    cell.current_identity, cell.stored_terms = new, spec.terms.model_dump()
    cell.revision, cell.changed_by = cell.revision + 1, actor
    cell.save()
    _record_revision(cell, actor)
    (signals.terms_changed if old == new else signals.identity_changed).send(Cell, cell=cell, actor=actor)
    return [Change(kind="cell", name=cell.name, action="updated", differences=found)]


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

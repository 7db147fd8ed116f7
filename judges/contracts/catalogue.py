"""What a contract would make of each cell, whether it is applied or only staged."""

from collections.abc import Iterator, Mapping
from functools import cached_property

from core.canonical import sha256
from core.prose import near
from core.sql import one_of
from core.validation import faulty
from judges.contracts.reading import INVALID
from judges.contracts.schema import CellSpec, Contract, Facet, JudgeSpec, RubricSpec
from judges.identity import fingerprint, identity_document, setup_digest
from judges.models import Cell, Identity, Judge, Rubric, Surface
from judges.property_order import order_digest


class Catalogue:
    """The stored judges and rubrics, and the surfaces that the contract names, with its own laid over them."""

    def __init__(self, contract: Contract) -> None:
        self.contract = contract
        self.judges = Judge.objects.in_bulk(field_name="name")
        self.rubrics = Rubric.objects.in_bulk(field_name="name")
        named = {spec.name for spec in contract.surfaces} | {spec.surface for spec in contract.cells}
        self.surfaces = {row.name: row for row in Surface.objects.filter(one_of("name", named))}
        self.surface_names = {*self.surfaces, *(spec.name for spec in contract.surfaces)}
        self.judge_specs = {name: JudgeSpec.model_validate(row.spec) for name, row in self.judges.items()}
        self.judge_specs |= {spec.name: spec for spec in contract.judges}
        self.rubric_specs = {name: RubricSpec.model_validate(row.spec) for name, row in self.rubrics.items()}
        self.rubric_specs |= {spec.name: spec for spec in contract.rubrics}

    def cells(self, existing: Mapping[str, Cell]) -> dict[str, CellSpec]:
        """Give each cell's spec by its name, or refuse the contract. One that it does not list can change too."""
        specs = {name: _spec_of(cell) for name, cell in existing.items()} | {c.name: c for c in self.contract.cells}
        places = {spec.name: f"cells[{index}]" for index, spec in enumerate(self.contract.cells)}
        if faults := [
            fault for name, spec in specs.items() for fault in self.faults(spec, places.get(name), name in existing)
        ]:
            raise faulty(INVALID, faults)
        return specs

    def facets(self, rubric: str) -> dict[str, Facet]:
        return {facet.name: facet for facet in self.rubric_specs[rubric].facets}

    def faults(self, spec: CellSpec, place: str | None, exists: bool) -> Iterator[str]:
        for kind, known in (("judge", self.judge_specs), ("rubric", self.rubric_specs)):
            if (name := getattr(spec, kind)) not in known:
                yield f"{place}.{kind}: there is no {kind} {name!r}.{near(name, known)}"
        if not exists and spec.surface not in self.surface_names:
            yield f"{place}.surface: there is no surface {spec.surface!r}.{near(spec.surface, self._every_surface)}"
        if spec.rubric not in self.rubric_specs:
            return
        if spec.facet in (facets := self.facets(spec.rubric)):
            yield from _unknown_dimensions(spec, facets[spec.facet], place) if place else ()
        elif not exists:
            yield f"{place}.facet: {spec.rubric!r} has no facet {spec.facet!r}.{near(spec.facet, facets)}"
        elif not spec.retired:
            yield f"rubrics: {spec.rubric!r} drops the facet {spec.facet!r}. Retire the cell {spec.name} as well."

    @cached_property
    def _every_surface(self) -> set[str]:
        return self.surface_names.union(Surface.objects.values_list("name", flat=True))

    def identity(self, cell: Cell, spec: CellSpec) -> Identity:
        """Give the identity that the cell would have: its present one, or else an unsaved one."""
        facet = self.facets(spec.rubric).get(spec.facet)
        if facet is None:  # A retired cell may outlive its facet.
            return cell.identity
        judge = self.judge_specs[spec.judge]
        document = identity_document(
            judge=judge, rubric=self.rubric_specs[spec.rubric], facet=spec.facet, surface=spec.surface, scope=spec.scope
        )
        version = fingerprint(document), order_digest(judge.params)
        if cell.pk and version == (cell.identity.fingerprint, cell.identity.order_digest):
            return cell.identity
        return Identity(
            cell=cell,
            fingerprint=version[0],
            order_digest=version[1],
            document=document,
            facet=facet.model_dump(mode="json"),
            model=judge.model,
            prompt_sha256=sha256(judge.prompt),
            setup_digest=setup_digest(document),
        )


def _unknown_dimensions(spec: CellSpec, facet: Facet, place: str) -> Iterator[str]:
    known = [dimension.name for dimension in facet.dimensions]
    for name, dimension in spec.telemetry.evaluations.items():
        if dimension not in known:
            yield f"{place}.telemetry.evaluations.{name}: there is no dimension {dimension!r}.{near(dimension, known)}"


def _spec_of(cell: Cell) -> CellSpec:
    stated = {**cell.identity.document["cell"], **cell.stored_terms, "telemetry": cell.telemetry or {}}
    return CellSpec(**stated, scope=cell.identity.scope)

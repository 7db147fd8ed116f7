"""What a contract would change. Working that out is most of applying it, and needs no lock."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import Any, Literal, NamedTuple, TypeVar

from django.db.models import Q

from core.locks import Lock, hold, locked_after
from core.models import LedgerEntry
from core.sql import one_of
from judges.cells import cells, contract_warnings
from judges.contracts.catalogue import Catalogue
from judges.contracts.differences import Change, Difference, differences
from judges.contracts.routing import mapped_cells, service_routes
from judges.contracts.schema import CellSpec, Contract, JudgeSpec, Terms
from judges.identity import rubric_document
from judges.models import Cell, Identity, Judge, Rubric

APPLIED = "contract.applied"
T = TypeVar("T")


class CellPlan(NamedTuple):
    """One cell as the contract would leave it."""

    cell: Cell  # As it is; unsaved if it is new.
    spec: CellSpec
    identity: Identity  # Unsaved, unless it is the present one.

    @property
    def terms(self) -> Terms:
        return self.spec.terms

    @property
    def is_new_judge(self) -> bool:
        return self.identity is not self.cell.identity

    def revision(self) -> list[Difference]:
        before = _summary(self.cell.identity, self.cell.terms)
        return list(differences(before, _summary(self.identity, self.terms)))

    def remapping(self) -> list[Difference]:
        return list(differences(self.cell.telemetry, self.spec.telemetry.document(), "telemetry"))

    def known_identity(self) -> Identity:
        """Give the identity as it is stored, if the cell has had it or staged it before."""
        version = {"fingerprint": self.identity.fingerprint, "order_digest": self.identity.order_digest}
        return self.cell.identities.filter(**version).first() or self.identity


class Plan:
    """Making one refuses a faulty contract, and stores nothing."""

    def __init__(self, contract: Contract) -> None:
        self.contract, self.catalogue = contract, Catalogue(contract)
        self.document = contract.model_dump(mode="json", exclude_unset=True)
        self.existing = _cells_touched_by(contract)
        self.updated: list[CellPlan] = []
        self.created: list[CellPlan] = []
        self.warnings: list[str] = []
        self.changes = [
            *_changes_to("judge", self.catalogue.judges, contract.judges, _judge_document),
            *_changes_to("rubric", self.catalogue.rubrics, contract.rubrics, rubric_document),
            *self._changes_to_surfaces(),
        ]
        for name, spec in self.catalogue.cells(self.existing).items():
            self._plan_cell(self.existing.get(name) or Cell(name=name), spec)
        self._check_routes()

    def _plan_cell(self, cell: Cell, spec: CellSpec) -> None:
        planned = CellPlan(cell, spec, self.catalogue.identity(cell, spec))
        self.warnings += [f"{cell.name}: {warning}" for warning in contract_warnings(planned)]
        if cell.pk is None:
            self.created.append(planned)
            self.changes.append(Change(kind="cell", name=cell.name, action="created"))
        elif found := planned.revision() + planned.remapping():
            self.updated.append(planned)
            self.changes.append(Change(kind="cell", name=cell.name, action="updated", differences=found))

    def _changes_to_surfaces(self) -> Iterator[Change]:
        for spec in self.contract.surfaces:
            if (row := self.catalogue.surfaces.get(spec.name)) is None:
                yield Change(kind="surface", name=spec.name, action="created")
            elif found := list(differences(row.trace_url or None, spec.trace_url, "trace_url")):
                yield Change(kind="surface", name=spec.name, action="updated", differences=found)

    def _check_routes(self) -> None:
        """Refuse a contract under which one judge's scores would reach another's cell."""
        changed = [
            Cell(name=one.spec.name, current_identity=one.identity, stored_terms=one.terms.model_dump(), telemetry=sent)
            for one in (*self.updated, *self.created)
            if (sent := one.spec.telemetry.document())
        ]
        if changed:
            updated = {one.cell.pk for one in self.updated}
            others = (cell for cell in mapped_cells() if cell.pk not in updated)
            service_routes(sorted([*changed, *others], key=lambda cell: cell.name))


def contracts_locked_after(work: Callable[[], T]) -> AbstractContextManager[tuple[None, T]]:
    """Do `work`, and then keep other contracts out. It is done again if one was applied meanwhile.

    Nothing else changes a judge, a rubric, a surface, or a cell's identity, terms or telemetry.
    """
    return locked_after(work, lock=lambda: hold(Lock.CONTRACTS), mark=_last_applied)


def _last_applied() -> object:
    entry = LedgerEntry.objects.filter(kind=APPLIED).order_by("-seq").values_list("seq", flat=True).first()
    # These can be saved in another order, which is no change and leaves no entry.
    return entry, [repr(list(model.objects.order_by("id").values_list("spec"))) for model in (Judge, Rubric)]


def _cells_touched_by(contract: Contract) -> dict[str, Cell]:
    judges, rubrics = [spec.name for spec in contract.judges], [spec.name for spec in contract.rubrics]
    touched = Q(judge__name__in=judges) | Q(rubric__name__in=rubrics)
    listed = Q(one_of("judges_cell.name", [spec.name for spec in contract.cells]))
    return {cell.name: cell for cell in cells().filter(touched | listed).order_by("id")}


def _judge_document(spec: JudgeSpec) -> dict[str, Any]:
    return spec.model_dump() | {"fallback_models": sorted(set(spec.fallback_models))}


def _changes_to(
    kind: Literal["judge", "rubric"],
    stored: dict[str, Any],
    specs: list[Any],
    document: Callable[[Any], dict[str, Any]],
) -> Iterator[Change]:
    for spec in specs:
        if spec.name not in stored:
            yield Change(kind=kind, name=spec.name, action="created")
        elif found := list(differences(document(spec.model_validate(stored[spec.name].spec)), document(spec))):
            yield Change(kind=kind, name=spec.name, action="updated", differences=found)


def _summary(identity: Identity, terms: Terms) -> dict[str, Any]:
    digests = {"fingerprint": identity.fingerprint, "order_digest": identity.order_digest or None}
    return {**digests, "scope": identity.document["scope"], **terms.model_dump()}

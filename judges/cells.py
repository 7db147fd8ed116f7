"""Finding cells, locking them, and what their terms allow."""

from collections.abc import Collection
from datetime import timedelta
from typing import Literal, Protocol

from django.db.models import Max, QuerySet
from django.utils import timezone

from core import sql
from core.errors import NotFound
from core.loading import load
from core.prose import listing, near, shorten
from judges.contracts.schema import Terms
from judges.models import Call, Cell, Identity, Surface

CLOCK_SKEW = timedelta(minutes=5)  # How far a producer's clock may lag ours.
ORDINARY_SIGHTS = {"input", "context", "output", "grounding"}
LEADING_SIGHTS = {"transcript", "rationale"}
RELATED = ("current_identity", "judge", "surface")


def cells() -> QuerySet[Cell]:
    return Cell.objects.select_related(*RELATED)


def find_cell(name: str) -> Cell:
    if found := name.isprintable() and load(Cell, "name = %s", name, related=RELATED):
        return found[0]
    raise unknown_cell(name)


def find_surface(name: str) -> Surface:
    surfaces = Surface.objects.in_bulk(field_name="name")
    if name not in surfaces:
        raise NotFound("unknown_surface", f"There is no surface {shorten(name)!r}.{near(name, surfaces)}")
    return surfaces[name]


def cell_name(judge: str, rubric: str, facet: str, surface: str) -> str:
    return f"{judge}/{rubric}/{facet}/{surface}"


def cell_at(**path: str) -> Cell:
    return find_cell(cell_name(**path))


def unknown_cell(name: str) -> NotFound:
    judge = name.partition("/")[0]
    # Suggestions come from a few cells only, so that an unknown name stays cheap to refuse.
    alike = Cell.objects.filter(judge__name__startswith=judge[:1]) if judge.isprintable() else Cell.objects.none()
    hint = near(name, alike.values_list("name", flat=True)[:100]) or " Apply a contract that has it."
    return NotFound("unknown_cell", f"There is no cell {shorten(name, 260)!r}.{hint}")


def lock_cells(column: Literal["id", "name", "surface_id"], values: Collection[int] | Collection[str]) -> list[Cell]:
    """Lock the cells that have one of these values, in the order of their ids. Return them as they are once locked."""
    test, wanted = sql.among(values)
    # A query of its own, or a row that it had to wait for would be joined to its old identity.
    locked = sql.run(f"SELECT id FROM judges_cell WHERE {column} {test} ORDER BY id {sql.locking()}", [wanted])
    test, ids = sql.among([id for (id,) in locked])
    return load(Cell, f"id {test}", ids, related=RELATED)


def lock_cell(cell_id: int) -> Cell:
    return lock_cells("id", [cell_id])[0]


def last_call_id() -> int:
    """For a locked cell, every call so far has this id or a lower one, and every later call a higher one."""
    return Call.with_withdrawn.aggregate(last=Max("id"))["last"] or 0


def cut(cell: Cell) -> None:
    """Cut a locked cell off from its past under every identity."""
    cell.cut_at = timezone.now()
    cell.cut_call_id = last_call_id()
    cell.save(update_fields=["cut_at", "cut_call_id"])


class Contracted(Protocol):
    """A cell, or a successor that is staged for one."""

    @property
    def identity(self) -> Identity: ...
    @property
    def terms(self) -> Terms: ...


UNGRANTABLE = {
    "retired": "the cell is retired",
    "not_requested": "the contract does not request reflection",
    "not_inline": "the judge only observes",
    "no_grounding": "the scope names no grounding",
}


def why_ungrantable(cell: Contracted) -> str | None:
    """A key of UNGRANTABLE if not even a certificate would bring this cell a grant."""
    terms = cell.terms
    causes = {
        "retired": terms.retired,
        "not_requested": not terms.reflection.requested,
        "not_inline": not terms.inline,
        "no_grounding": not cell.identity.scope.grounding,
    }
    return next((cause for cause, holds in causes.items() if holds), None)


def contract_warnings(cell: Contracted) -> list[str]:
    scope, warnings = cell.identity.scope, []
    if leading := sorted(LEADING_SIGHTS.intersection(scope.sees)):
        warnings.append(f"The judge sees the {listing(leading)}, which pushes it to agree with the producer.")
    for word in sorted(set(scope.sees) - ORDINARY_SIGHTS - LEADING_SIGHTS):
        hint = near(word, ORDINARY_SIGHTS | LEADING_SIGHTS)
        warnings.append(f"The judge sees {word!r}, which reviewers are not shown.{hint}")
    if scope.grounding and "grounding" not in scope.sees:
        warnings.append("The scope names a grounding, but `sees` does not show it to the judge.")
    if (cause := why_ungrantable(cell)) in ("not_inline", "no_grounding"):
        warnings.append(f"Reflection is requested but can never be granted: {UNGRANTABLE[cause]}.")
    return warnings

"""Which cell, and which of its dimensions, an evaluation in telemetry belongs to."""

from collections.abc import Iterable

from django.db.models import QuerySet

from core.errors import Refusal
from judges.cells import cells
from judges.contracts.reading import INVALID
from judges.models import Cell
from judges.scales import folded


def mapped_cells() -> QuerySet[Cell]:
    """List the cells whose contract has a `telemetry` key."""
    return cells().exclude(telemetry=None).order_by("name")


def dimensions_by_name(cell: Cell) -> dict[str, str]:
    """Give the cell's dimension for each folded name of an evaluation: its own, and any that is mapped to it."""
    return {dimension.name: dimension.name for dimension in cell.identity.dimensions} | _mapped(cell)


def service_routes(mapped: Iterable[Cell]) -> dict[tuple[str, str], Cell]:
    """Give the cell for each service and evaluation name. Refuses two cells that take the same pair."""
    routes: dict[tuple[str, str], Cell] = {}
    for cell in (cell for cell in mapped if not cell.terms.retired):
        # A mapped dimension gives up its own name, so that two judges of one facet can share a service.
        renamed = _mapped(cell)
        names = [*renamed, *(one.name for one in cell.identity.dimensions if one.name not in renamed.values())]
        for service, name in ((service, name) for service in cell.telemetry["services"] for name in names):
            if (first := routes.setdefault((service, name), cell)) is not cell:
                raise Refusal(
                    INVALID,
                    f"telemetry: {first.name} and {cell.name} both take the evaluation {name!r} from the service "
                    f"{service!r}. Give each its own names under `evaluations`, or set judgecert.cell in the emitter.",
                )
    return routes


def _mapped(cell: Cell) -> dict[str, str]:
    dimensions = {dimension.name for dimension in cell.identity.dimensions}  # A partial contract may have dropped one.
    stated = cell.telemetry["evaluations"] if cell.telemetry else {}
    return {folded(name): dimension for name, dimension in stated.items() if dimension in dimensions}

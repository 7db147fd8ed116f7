"""Which cell, and which of its dimensions, an evaluation in telemetry belongs to."""

from collections.abc import Iterable

from django.db.models import QuerySet

from core.errors import Refusal
from judges.cells import cells
from judges.contracts.reading import INVALID
from judges.contracts.schema import Telemetry
from judges.models import Cell
from judges.scales import folded


def mapped_cells() -> QuerySet[Cell]:
    """List the cells whose contract has a `telemetry` key."""
    return cells().exclude(telemetry=None).order_by("name")


def evaluation_names(cell: Cell) -> dict[str, str]:
    """Give the dimension for each evaluation's name, folded. A dimension that is not mapped goes by its own name."""
    dimensions = [dimension.name for dimension in cell.identity.dimensions]
    mapped = Telemetry(**cell.telemetry or {}).evaluations
    own = {name: name for name in dimensions if name not in mapped.values()}
    return own | {folded(name): dimension for name, dimension in mapped.items() if dimension in dimensions}


def service_routes(mapped: Iterable[Cell]) -> dict[tuple[str, str], Cell]:
    """Give the cell for each service and evaluation name. Refuses two cells that take the same pair."""
    routes: dict[tuple[str, str], Cell] = {}
    for cell in (cell for cell in mapped if not cell.terms.retired):
        names = evaluation_names(cell)
        for service, name in ((service, name) for service in cell.telemetry["services"] for name in names):
            if (first := routes.setdefault((service, name), cell)) != cell:
                raise Refusal(
                    INVALID,
                    f"telemetry: {first.name} and {cell.name} both take the evaluation {name!r} from the service "
                    f"{service!r}. Give each its own names under `evaluations`, or set judgecert.cell in the emitter.",
                )
    return routes

"""Labels are shared, so those given for one cell can end another's grant. No decision may come between the two."""

from collections.abc import Collection, Mapping

from django.db.models import Exists, OuterRef

from certification.labels.spot_checks import standing_checks
from certification.lifecycle.candidacies import candidacies_that_picked, live_candidacies
from certification.lifecycle.progress import advance_cell, weigh_spot_checks
from core.ledger.writing import SYSTEM
from core.sql import one_of
from judges.models import Call, Cell


def advance_cells_at_stake(
    cells: Mapping[int, Cell], *, response: int | None = None, also: Collection[int] = (), actor: str = SYSTEM
) -> None:
    """Weigh a change of labels for each of a locked surface's cells that has a certificate or spot checks.

    `response` is the only one whose labels changed, if there is just one. The cells in `also` are weighed even
    without a certificate or checks, and all others are left to their jobs.
    """
    others = cells.keys() - also
    if others and response is not None:
        others &= set(Call.with_withdrawn.filter(response=response).values_list("cell_id", flat=True))
    weighed = sorted({*also, *_at_stake(others)})
    gated = set(weighed)
    if response is not None and len(weighed) > 1:  # A shared spot check is in few frames, if any.
        gated = set(candidacies_that_picked(response).filter(cell__in=weighed).values_list("cell_id", flat=True))
    for cell_id in weighed:
        if cell_id in gated:
            advance_cell(cells[cell_id], actor=actor)
        else:
            weigh_spot_checks(cells[cell_id])


def _at_stake(cell_ids: Collection[int]) -> list[int]:
    if not cell_ids:
        return []
    certified = live_candidacies().filter(cell=OuterRef("pk")).exclude(certificate=None)
    monitored = standing_checks().filter(cell=OuterRef("pk"))
    found = Cell.objects.filter(one_of("judges_cell.id", cell_ids), Exists(certified) | Exists(monitored))
    return list(found.values_list("id", flat=True))

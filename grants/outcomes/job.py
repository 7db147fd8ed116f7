"""The job that keeps a cell's outcome figures up to date. Its name is stored, so it stays."""

from datetime import datetime, timedelta

from django.utils import timezone

from core import jobs
from grants.models import CellOutcomes
from grants.outcomes.counting import count_new_calls, forget_counts
from grants.outcomes.estimating import estimate_periods
from grants.outcomes.periods import Headline
from judges.models import Cell

OUTCOMES = "outcomes"
REST = timedelta(minutes=1)  # Weekly figures need no more, and a busy cell asks all the time.
CHUNKS_A_RUN = 20  # Then other jobs have their turn.


def update_outcomes(cell_id: int) -> datetime | None:
    """Count a cell's new calls, and estimate its figures again. Returns when to go on, if it is not done."""
    last = CellOutcomes.objects.filter(cell=cell_id).values_list("reported_at", flat=True).first()
    if last and timezone.now() < last + REST:
        return last + REST
    cell = Cell.objects.get(pk=cell_id)
    for _ in range(CHUNKS_A_RUN):
        more, changed = count_new_calls(cell)
        jobs.schedule(OUTCOMES, changed - {cell_id})
        if not more:
            store_figures(cell)
            return None
    return timezone.now()


def store_figures(cell: Cell) -> None:
    now, periods = timezone.now(), estimate_periods(cell)
    CellOutcomes.objects.filter(cell=cell).update(
        reported_at=now,
        headline=periods.model_dump(mode="json", include=set(Headline.model_fields)),
        periods=periods.model_dump(mode="json"),
        drafts=periods.whole.counts.get("drafts", 0),
    )


def on_refreshed(*, cell: Cell, **_: object) -> None:
    jobs.schedule(OUTCOMES, [cell.pk])


def on_calls_withdrawn(*, cell: Cell, **_: object) -> None:
    """Count the whole surface afresh, since one cell's calls can decide which draft another saw delivered."""
    cells = list(Cell.objects.filter(surface=cell.surface_id))
    for one in cells:
        forget_counts(one)
    jobs.schedule(OUTCOMES, [one.pk for one in cells])

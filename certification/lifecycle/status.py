"""Reading where cells stand."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from certification import signals
from certification.evidence.dossier import Dossier
from certification.evidence.report import CellStatus, Insights, Report, report_on
from certification.jobs import REFRESH
from certification.lifecycle.candidacies import current_candidacies
from certification.lifecycle.progress import refresh
from certification.models import Candidacy
from core import jobs
from judges.models import Cell

M = TypeVar("M", bound=BaseModel)


def statuses(cells: Sequence[Cell]) -> list[CellStatus]:
    ids = [cell.pk for cell in cells]
    # Asked first: a job that ends between the two queries must not make old figures look fresh.
    stale = set(jobs.pending(REFRESH).filter(key__in=ids).values_list("key", flat=True))
    rows = current_candidacies().filter(cell__in=ids).select_related("identity", "cell__current_identity")
    by_cell = {row.cell_id: row for row in rows.defer("decided_prefix", "tally", "approved_tally")}
    found = [_status(by_cell[cell_id], stale=cell_id in stale) for cell_id in ids]
    replies: list[tuple[Any, Any]] = signals.status_read.send(Cell, cells=cells)
    for _, warnings in replies:
        for status in found:
            status.warnings = [*warnings[status.cell], *status.warnings]
    return found


def status_of(cell: Cell) -> CellStatus:
    return statuses([cell])[0]


def bring_up_to_date(cell: Cell) -> None:
    """Do the cell's due work here and now, whether or not a worker is running."""
    for job in jobs.pending(REFRESH).filter(key=cell.pk):
        refresh(cell.pk)
        jobs.finish(job)


def _status(candidacy: Candidacy, *, stale: bool) -> CellStatus:
    report = _stored(Report, candidacy.report) or report_on(Dossier(candidacy))
    insights = _stored(Insights, candidacy.insights) or Insights()
    return CellStatus(
        cell=candidacy.cell.name,
        state=candidacy.state,
        next_step=candidacy.next_step,
        awaits=candidacy.awaits or None,
        fingerprint=candidacy.identity.fingerprint,
        stale=stale,
        **dict(report),
        **dict(insights),
    )


def _stored(shape: type[M], stored: Any) -> M | None:
    """Read figures back, unless there are none or another release stored them in another shape."""
    try:
        return shape.model_validate(stored)
    except ValidationError:
        return None

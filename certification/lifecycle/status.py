"""Reading where cells stand."""

from collections.abc import Sequence

from certification.evidence.dossier import Dossier
from certification.evidence.report import CellStatus, report_on
from certification.jobs import REFRESH
from certification.lifecycle.candidacies import current_candidacies
from certification.lifecycle.progress import refresh
from certification.models import Candidacy
from core import jobs
from judges.models import Cell


def statuses(cells: Sequence[Cell]) -> list[CellStatus]:
    ids = [cell.pk for cell in cells]
    # Asked first: a job that ends between the two queries must not make old figures look fresh.
    stale = set(jobs.pending(REFRESH).filter(key__in=ids).values_list("key", flat=True))
    rows = current_candidacies().filter(cell__in=ids).select_related("identity", "cell__current_identity")
    by_cell = {row.cell_id: row for row in rows.defer("decided_prefix", "tally", "approved_tally")}
    return [_status(by_cell[cell_id], stale=cell_id in stale) for cell_id in ids]


def status_of(cell: Cell) -> CellStatus:
    return statuses([cell])[0]


def bring_up_to_date(cell: Cell) -> None:
    """Do the cell's due work here and now, whether or not a worker is running."""
    for job in jobs.pending(REFRESH).filter(key=cell.pk):
        refresh(cell.pk)
        jobs.finish(job)


def _status(candidacy: Candidacy, *, stale: bool) -> CellStatus:
    report = candidacy.report or report_on(Dossier(candidacy)).model_dump()
    return CellStatus(
        cell=candidacy.cell.name,
        state=candidacy.state,
        next_step=candidacy.next_step,
        fingerprint=candidacy.identity.fingerprint,
        stale=stale,
        **report,
        **(candidacy.insights or {}),
    )

"""Reading where cells stand."""

from collections.abc import Sequence
from typing import Any, TypeVar

from django.db.models import QuerySet
from pydantic import BaseModel, ValidationError

from certification import signals
from certification.evidence.dossier import Dossier
from certification.evidence.report import CellStatus, Insights, Report, report_on
from certification.evidence.shortfalls import shortfalls_of
from certification.evidence.wanted import Wanted
from certification.jobs import REFRESH
from certification.lifecycle.candidacies import current_candidacies, find_candidacy
from certification.lifecycle.progress import refresh
from certification.models import Candidacy
from core import jobs
from core.sql import one_of
from judges.models import Cell, Response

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


def successor_status(cell: Cell) -> CellStatus:
    stale = jobs.pending(REFRESH).filter(key=cell.pk).exists()
    return _status(find_candidacy(cell, successor=True), stale=stale)


def candidacy_status(candidacy: Candidacy) -> CellStatus:
    return successor_status(candidacy.cell) if candidacy.staged else status_of(candidacy.cell)


def wanted_responses(cell: Cell, *, successor: bool) -> QuerySet[Response]:
    """List the responses that a new judge must still score, with nothing that says why each is wanted."""
    candidacy = find_candidacy(cell, successor=successor)
    waited_for = not candidacy.frozen_at or candidacy.staged
    return Response.objects.filter(one_of("id", Wanted(candidacy).still_to_score() if waited_for else []))


def bring_up_to_date(cell: Cell) -> None:
    """Do the cell's due work here and now, whether or not a worker is running."""
    for job in jobs.pending(REFRESH).filter(key=cell.pk):
        refresh(cell.pk)
        jobs.finish(job)


def stored_report(candidacy: Candidacy) -> Report | None:
    return _stored(Report, candidacy.report)


def _status(candidacy: Candidacy, *, stale: bool) -> CellStatus:
    report = stored_report(candidacy) or report_on(Dossier(candidacy))
    insights = _stored(Insights, candidacy.insights) or Insights()
    return CellStatus(
        cell=candidacy.cell.name,
        state=candidacy.state,
        next_step=candidacy.next_step,
        awaits=candidacy.awaits or None,
        shortfalls=shortfalls_of(
            report, candidacy.state, candidacy.terms.policy, candidacy.method, staged=candidacy.staged
        ),
        fingerprint=candidacy.identity.fingerprint,
        order_digest=candidacy.identity.order_digest or None,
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

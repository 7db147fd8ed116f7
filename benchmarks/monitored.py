"""A surface whose cells hold grants, judge the same responses, and have long been spot-checked."""

from collections.abc import Sequence

from django.db import transaction
from django.utils import timezone

from benchmarks import traffic
from certification.labels.saving import NewLabel, lock_surface, save_labels
from certification.labels.spot_checks import DRAFT
from certification.lifecycle.candidacies import candidacy_of
from certification.lifecycle.progress import refresh
from certification.models import SpotCheck
from certification.rules.truth import Answer, Source
from grants.monitoring.rounds import monitor
from judges.cells import find_cell
from judges.models import Call, Cell


def grant_and_monitor(names: Sequence[str], *, done: int, owed: int) -> None:
    _report_to_all(names, 500)
    for name in names:
        traffic.approve_and_sign(name)
    _report_to_all(names, done + owed)
    cells = [find_cell(name) for name in names]
    for cell in cells:
        drawn = _draw_latest(cell, done + owed)
    [dimension] = cell.identity.dimensions
    labels = [NewLabel(one.response_id, dimension, Answer.PASS if one.scores["ok"] else Answer.FAIL) for one in drawn]
    with transaction.atomic():
        lock_surface(cell.surface_id)
        save_labels(cell.surface, labels[:done], reviewer=traffic.person(), source=Source.REVIEW, actor="benchmark")
    for cell in cells:
        refresh(cell.pk)
        monitor(cell.pk)


def _report_to_all(names: Sequence[str], calls: int) -> None:
    for _ in range(0, calls, 100):
        made = [traffic.call(names[0]) for _ in range(100)]
        for name in names:
            traffic.store([one | {"cell": name} for one in made])


def _draw_latest(cell: Cell, checks: int) -> list[Call]:
    """Monitoring would take a day for every few."""
    calls = list(Call.objects.filter(identity=cell.identity).order_by("-id")[:checks])
    alike = {"cell": cell, "candidacy": candidacy_of(cell), "kind": DRAFT, "detail": "", "due_from": timezone.now()}
    SpotCheck.objects.bulk_create(
        SpotCheck(call=one, response_id=one.response_id, flagged=cell.identity.flagged(one.scores), **alike)
        for one in calls
    )
    cell.grants.update(drawn_through=calls[0].pk)
    return calls

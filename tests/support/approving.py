"""Evidence that gives an approver something to answer for."""

from django.db import transaction

from certification.labels.saving import NewLabel, save_labels
from certification.models import FrameRow
from judges.cells import find_cell
from tests.support.contracts import CELL, calls


def doubt_rows(api, count):
    cell = find_cell(CELL)
    rows = (
        FrameRow.objects.filter(position__lt=50, candidacy__route="frame")
        .exclude(flagged=[])
        .order_by("position")[:count]
    )
    with transaction.atomic():
        labels = [NewLabel(row.response_id, cell.identity.dimensions[0], "unsure") for row in rows]
        save_labels(cell.surface, labels, reviewer=api.user("rev2"), source="review", actor="rev2")
    return api.ok("lead", "/disputes")["results"]


def with_an_overturned_outlier():
    batch = calls()
    batch[0] |= {"output": "bad, and the judge passed it", "checks": {"sum": False}}
    return batch

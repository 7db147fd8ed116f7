"""The two-person rule: whoever shaped a cell's contract or its labels does not also approve it."""

from django.conf import settings

from certification.models import Label, Source
from core.errors import Forbidden
from core.models import User
from judges.models import Cell


def require_second_person(cell: Cell, approver: User) -> None:
    if not settings.TWO_PERSON:
        return
    imported = Label.objects.filter(
        source=Source.IMPORT,
        entered_by=approver.name,
        response__surface=cell.surface_id,
        wording__in=[dimension.wording for dimension in cell.identity.dimensions],
    )
    if cell.changed_by == approver.name:
        raise Forbidden("two_person", "You last changed this cell's contract, so another approver must approve it.")
    if imported.exists():
        raise Forbidden("two_person", "You imported labels for this cell, so another approver must approve it.")

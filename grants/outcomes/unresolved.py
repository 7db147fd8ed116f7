"""The responses that were delivered still flagged, as far as a viewer may see them."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from pydantic import BaseModel, Field

from certification.analysis.labelled import Labelled
from certification.review.blindness import hidden_response_ids
from core.accounts.roles import PEOPLE_ONLY
from core.models import User
from core.sql import one_of
from grants.models import Reflection
from judges.models import Call, Cell, Identity, Surface
from judges.traces import trace_url


class Unresolved(BaseModel):
    cell: str
    id: str = Field(description="Of the call on the draft that was delivered.")
    at: datetime
    retries: int
    is_first_draft: bool
    flagged: list[str]
    critique: str | None
    trace_url: str | None
    response: dict[str, Any]


def unresolved_for(user: User, surface: Surface, cell: Cell | None = None) -> QuerySet[Reflection]:
    """Select the surface's unresolved responses, or one cell's.

    Any unlabelled one may yet be drawn for review. So whoever reviews or settles sees only those that are labelled,
    and whose first draft is too, since a retry gives away that its first draft was flagged.
    """
    cells = [cell.pk] if cell else list(surface.cell_set.values_list("id", flat=True))
    rows = Reflection.objects.filter(cell__in=cells, unresolved=True)
    if not is_blind(user):
        return rows
    hidden, shown = hidden_response_ids(user, surface.pk), []
    for judge in Identity.objects.filter(cell__in=cells, candidacy__certificates__grant__isnull=False).distinct():
        known = Labelled(judge, hidden).responses
        labelled = Reflection.objects.filter(one_of("grants_reflection.response_id", known))
        found = labelled.values_list("first_call", "delivered_call__identity", "delivered_call__response")
        shown += [first for first, identity, delivered in found if identity == judge.pk and delivered in known]
    return rows.filter(one_of("first_call_id", shown))


def is_blind(user: User) -> bool:
    return user.holds(*PEOPLE_ONLY)


def described(rows: Iterable[Reflection], surface: Surface) -> list[Unresolved]:
    delivered = {row.delivered_call_id: row for row in rows}
    calls = Call.objects.select_related("response", "identity", "cell").in_bulk(delivered)
    return [_described(row, calls[pk], surface) for pk, row in delivered.items()]


def _described(row: Reflection, call: Call, surface: Surface) -> Unresolved:
    assert call.identity is not None
    return Unresolved(
        cell=call.cell.name,
        id=call.given_id,
        at=call.at,
        retries=row.counts.get("producer.calls", 0),
        is_first_draft=call.pk == row.pk,
        flagged=call.identity.flagged(call.scores),
        critique=call.judge_text.get("critique"),
        trace_url=trace_url(surface, call.metadata) or None,
        response=call.response.parts,
    )

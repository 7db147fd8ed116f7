"""Which calls count for a candidacy: those under its identity, since the cell's last cut."""

from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet

from certification.models import Candidacy
from core.sql import one_of
from judges.models import Call, Cell, Identity, Use


class Drawn(NamedTuple):
    call_id: int
    response_id: int
    digest: str
    draw: int
    scores: dict[str, Any]


DRAWN_COLUMNS = ("id", "response_id", "response__digest", "response__draw", "scores")


def counts_for(candidacy: Candidacy, *, after: int = 0) -> Q:
    """Build the filter for the candidacy's calls, or for those of them that follow the call `after`."""
    return Q(identity=candidacy.identity_id) & since_cut(candidacy.cell, after=after)


def since_cut(cell: Cell, *, after: int = 0) -> Q:
    return Q(id__gt=max(after, cell.cut_call_id))


def counting_calls(candidacy: Candidacy, *uses: Use) -> QuerySet[Call]:
    return Call.objects.filter(counts_for(candidacy), use__in=uses)


def evidence_of(cell: Cell, judges: Iterable[Identity]) -> QuerySet[Call]:
    return Call.objects.filter(since_cut(cell), identity__in=judges, use=Use.EVIDENCE)


def first_calls(
    candidacy: Candidacy, responses: Collection[int], *uses: Use, without: Collection[int] = ()
) -> dict[int, Drawn]:
    """Find the first counting call on each response. Scoring one again gives no second chance."""
    calls = Call.objects.filter(one_of("response_id", responses), use__in=uses).order_by("-id")
    # Selected and not filtered on, so that the planner cannot prefer to read all of the identity's calls.
    counts = ExpressionWrapper(counts_for(candidacy), BooleanField())
    rows = (Drawn(*row) for counted, *row in calls.values_list(counts, *DRAWN_COLUMNS) if counted)
    return {row.response_id: row for row in rows if row.call_id not in without}


def groups_of(cell: Cell, responses: Collection[int]) -> dict[int, str]:
    """Find the group that each response came in live. A replay need not repeat it."""
    calls = Call.objects.filter(one_of("response_id", responses), use=Use.EVIDENCE).exclude(group="").order_by("-id")
    rows = calls.values_list("cell_id", "response_id", "group")
    return {response: group for cell_id, response, group in rows if cell_id == cell.pk}

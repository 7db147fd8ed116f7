"""Drawing a bridge's companions. Its sums hold only if they come from traffic like that of its rows."""

from collections import Counter
from collections.abc import Collection, Sequence
from datetime import date, datetime

from django.db.models import F, Min, Q, QuerySet, Window
from django.db.models.functions import RowNumber, TruncDate
from django.utils import timezone

from certification.evidence.predecessors import SHUFFLED, EarlierRow
from certification.models import Certificate
from certification.stats.bridge import COMPANIONS_A_ROW
from certification.stats.detection import shares_differ
from core.sql import one_of
from judges.cells import CLOCK_SKEW
from judges.models import Call, Identity


def draw_companions(judge: Identity, rows: Sequence[EarlierRow], unspent: QuerySet[Call]) -> dict[int, int] | None:
    """Draw up to three responses for each row, each with its call's id. None if the traffic has moved too far.

    A row's companions come from the calls that it was drawn from. Where those run out, the judge's other calls make up
    the number, unless that changes how often it flags: then failures are rarer or commoner, and losses misweighed.
    """
    quotas = Counter(row.population for row in rows for _ in range(COMPANIONS_A_ROW))
    # Spot checks pass over a backfill that is dated before the grant, though it arrived on their day.
    drawn = _by_day(
        unspent.filter(at__gte=_first_signed(judge) - CLOCK_SKEW),
        {day: quota for day, quota in quotas.items() if isinstance(day, date)},
    )
    for last_call, quota in quotas.items():
        if isinstance(last_call, int):
            drawn |= first_responses(unspent.filter(id__lte=last_call), quota, without=drawn)
    others = first_responses(unspent, quotas.total() - len(drawn), without=drawn)
    if others and _flagged_unlike(judge, rows, drawn.values(), others.values()):
        return None
    return drawn | others


def _first_signed(judge: Identity) -> datetime:
    """Find when the judge was first certified since its cell's last cut. One that never was has no spot checks."""
    signed = Certificate.objects.filter(candidacy__identity=judge)
    since_cut = signed.filter(Q(candidacy__cell__cut_at=None) | Q(issued_at__gte=F("candidacy__cell__cut_at")))
    return since_cut.aggregate(at=Min("issued_at"))["at"] or timezone.now()


def _by_day(calls: QuerySet[Call], quotas: dict[date, int]) -> dict[int, int]:
    if not quotas:
        return {}
    dated = calls.annotate(day=TruncDate("received_at")).filter(day__in=list(quotas))
    ranked = dated.annotate(place=Window(RowNumber(), partition_by="day", order_by=SHUFFLED))
    firsts = ranked.filter(place__lte=max(quotas.values())).order_by("id")
    rows = firsts.values_list("response_id", "id", "day", "place")
    return {response: call for response, call, day, place in rows if place <= quotas[day]}


def first_responses(calls: QuerySet[Call], how_many: int, *, without: Collection[int]) -> dict[int, int]:
    """Take the first responses of `calls`, each with its first call's id."""
    if without:
        calls = calls.exclude(one_of("judges_call.response_id", without))
    found: dict[int, int] = {}
    # Twice as many, since two judges may have been sent the same traffic.
    for response, call in calls.values_list("response_id", "id")[: 2 * how_many]:
        if len(found) < how_many:
            found.setdefault(response, call)
    return found


def _flagged_unlike(judge: Identity, rows: Sequence[EarlierRow], own: Collection[int], others: Collection[int]) -> bool:
    """Say whether the judge flagged the `others` at another rate than the rows and their `own` companions."""
    like_rows = Counter(name for row in rows for name in row.pick.flagged) + _flags(judge, own)
    of_others, size = _flags(judge, others), len(rows) + len(own)
    return any(shares_differ(like_rows[name], size, of_others[name], len(others)) for name in rows[0].pick.dimensions)


def _flags(judge: Identity, calls: Collection[int]) -> Counter[str]:
    scores = Call.objects.filter(one_of("id", calls)).values_list("scores", flat=True)
    return Counter(name for one in scores for name in judge.flagged(one))

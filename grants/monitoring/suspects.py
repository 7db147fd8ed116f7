"""Picking the calls that look most wrong for a spot check. They enter no rate, so any choice is fair."""

from collections.abc import Collection
from datetime import datetime, timedelta

from django.db.models import Max, QuerySet

from certification.evidence.outliers import suspects
from certification.labels.spot_checks import DRAFT, RETRY, standing_checks
from certification.rules.pace import Pace
from certification.stats.outliers import Suspect
from grants.models import Grant
from judges.models import Call

SHORTLIST = 10


def suspects_of_the_span(
    grant: Grant, pace: Pace, drafts: QuerySet[Call], day_end: datetime, *, taken: Collection[int]
) -> list[tuple[Call, Suspect]]:
    """Pick, from the `drafts` of the days in the pace's span, as many suspects as those days still lack.

    The most suspect is always taken. The rest go first to those on the shortlist that another cell has drawn, since
    one reading serves both.
    """
    start, checks = day_end - timedelta(days=pace.suspect_days), standing_checks().filter(cell=grant.cell)
    wanted = pace.suspects - checks.filter(due_from__gt=start).exclude(kind__in=[DRAFT, RETRY]).count()
    if wanted <= 0:
        return []
    # The id spares a search through all of the judge's calls, whose arrival has no index.
    before = checks.filter(due_from__lte=start).aggregate(call=Max("call_id", default=0))["call"]
    pool = drafts.filter(id__gt=before, received_at__gte=max(start, grant.issued_at))
    pool = pool.exclude(response_id__in=taken).exclude(response__body="")  # An earlier day's text may be erased.
    found = suspects(grant.identity, pool, SHORTLIST)
    drawn = standing_checks().filter(response_id__in=[call.response_id for call, _ in found])
    shared = set(drawn.values_list("response_id", flat=True))
    return [*found[:1], *sorted(found[1:], key=lambda pick: pick[0].response_id not in shared)][:wanted]

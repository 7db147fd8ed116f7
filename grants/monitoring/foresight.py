"""Foreseeing spot checks, so that a person who reads a response before its day is drawn need not read it again."""

from collections.abc import Collection
from datetime import timedelta
from itertools import islice

from certification.models import SpotCheck
from certification.rules.pace import Pace
from core.sql import one_of
from grants.models import Grant
from grants.monitoring.pacing import present_pace
from grants.monitoring.sampling import end_of_day, owing_calls
from judges.models import Call, Use


def on_checks_foreseen(*, surface_id: int, responses: Collection[int], **_: object) -> list[SpotCheck]:
    """List, unsaved, the random spot checks that these responses would become if their days ended now.

    It is only a guess, and the draw never reads it: later calls may still push a response out.
    """
    grants = Grant.objects.filter(cell__surface=surface_id, revoked_at=None)
    marks = dict(grants.values_list("certificate__candidacy__identity", "drawn_through"))
    calls = Call.objects.filter(one_of("response_id", responses)).values_list("identity_id", "id") if marks else []
    undrawn = [(judge, call) for judge, call in calls if call > marks.get(judge, call)]
    if not undrawn:
        return []
    foreseen = []
    for grant in grants.filter(certificate__candidacy__identity__in={judge for judge, _ in undrawn}):
        owing = owing_calls(grant).filter(id__in=[call for _, call in undrawn]).select_related("response")
        pace, candidacy = present_pace(grant), grant.certificate.candidacy
        foreseen += [
            SpotCheck(cell=grant.cell, candidacy=candidacy, response_id=call.response_id, call=call)
            for call in owing
            if _leads_its_day(grant, pace, call)
        ]
    return foreseen


def _leads_its_day(grant: Grant, pace: Pace, call: Call) -> bool:
    """Say whether fewer of the day's drafts, or of its passed retries, come before this call than the pace draws."""
    end, judge = end_of_day(call.received_at), grant.identity
    day = owing_calls(grant).filter(use=call.use, received_at__gte=end - timedelta(days=1), received_at__lt=end)
    before = day.filter(response__draw__lt=call.response.draw)
    if call.use == Use.EVIDENCE:
        return before[: pace.drafts].count() < pace.drafts
    passed = (scores for scores in before.values_list("scores", flat=True) if not judge.flagged(scores))
    return not judge.flagged(call.scores) and len(list(islice(passed, pace.retries))) < pace.retries

"""Ending the wait of parts that are too old, or that a sender's newer ones leave no room for."""

from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import Max, Min, Q, QuerySet
from django.utils import timezone

from core import limits
from core.locks import Lock, hold
from core.sql import one_of
from telemetry.models import Score, ScoreCount, Text, waiting_scores
from telemetry.pairing import Directory
from telemetry.settling import gather, settle

EXPIRE = "expire_telemetry"  # The job's name is stored, so it stays.
SCORE_WAIT = timedelta(minutes=30)  # Under an hour, or a call that lacks a dimension would be taken for a backfill.
HELD = timedelta(hours=24)  # Judges may run long after the response, and exporters may repeat themselves.
STRAYS_COUNTED = timedelta(days=30)
PAUSE = timedelta(seconds=30)  # Under steady traffic something is always about to expire.
CHUNK = 500


def expire(_: int) -> datetime | None:
    """Do one round of the job, and say when the next is due."""
    now = timezone.now()
    overdue = waiting_scores().filter(received_at__lte=now - SCORE_WAIT)
    old = Q(received_at__lte=now - HELD)
    if _give_up(overdue, Text.objects.none()) or _discard(Score.objects.filter(old), Text.objects.filter(old)):
        return now
    ScoreCount.objects.filter(cell=None, since__lt=now - STRAYS_COUNTED).delete()
    lines = ((waiting_scores(), SCORE_WAIT), (Score.objects.all(), HELD), (Text.objects.all(), HELD))
    due = [first + wait for rows, wait in lines if (first := rows.aggregate(at=Min("received_at"))["at"])]
    return max(min(due), now + PAUSE) if due else None


def make_room(sender: str) -> None:
    """Expire the sender's oldest parts, until what is left of each kind is within the limit."""
    scores, texts = Score.objects.filter(sender=sender), Text.objects.filter(sender=sender)
    scores, texts = scores.filter(position__lte=_horizon(scores)), texts.filter(position__lte=_horizon(texts))
    while _discard(scores, texts):
        pass


def _horizon(parts: QuerySet[Score] | QuerySet[Text]) -> int:
    return (parts.aggregate(last=Max("position"))["last"] or 0) - limits.TELEMETRY_HELD_BYTES


def _discard(scores: QuerySet[Score], texts: QuerySet[Text]) -> bool:
    """Delete a chunk of each, once the scores that depend on them are settled. Returns whether there were any."""
    score_ids, text_ids = (list(rows.values_list("id", flat=True)[:CHUNK]) for rows in (scores, texts))
    if not score_ids and not text_ids:
        return False
    scores, texts = Score.objects.filter(one_of("id", score_ids)), Text.objects.filter(one_of("id", text_ids))
    with transaction.atomic():
        _give_up(scores.filter(outcome=""), texts)
        scores.delete()
        texts.delete()
    return True


@transaction.atomic
def _give_up(scores: QuerySet[Score], texts: QuerySet[Text]) -> bool:
    """Settle a chunk of waiting scores, and those that have only the texts. Returns whether there were any."""
    hold(Lock.TELEMETRY)
    due, leaving = list(scores.order_by("received_at")[:CHUNK]), list(texts)
    if not due and not leaving:
        return False
    pairings, text_ids = gather(due, leaving, Directory()), {text.pk for text in leaving}
    stranded = {one.score.pk for one in pairings if any(text.pk in text_ids for text in one.texts)}
    settle(pairings, overdue={score.pk for score in due} | stranded)
    return True

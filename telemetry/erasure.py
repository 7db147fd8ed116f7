"""Erasing text that is held as telemetry. A score that is erased while it waits is counted as lost."""

from collections.abc import Callable, Collection
from datetime import datetime

from django.db import transaction

from core.locks import Lock, hold
from core.sql import one_of
from judges.models import Call
from judges.scales import as_text
from telemetry.counting import Fate, write_off
from telemetry.models import Score, Text, waiting_scores
from telemetry.outcomes import Outcome
from telemetry.pairing import Directory
from telemetry.parts import digest_of_output
from telemetry.settling import gather

CHUNK = 200


def erase_parts_of(given_id: str, calls: Collection[Call], *, dry_run: bool) -> int:
    """Erase the parts that hold a call's response, and all in its trace, which may quote it. Returns how many.

    The call need not be recorded yet, and `given_id` may be a trace's.
    """
    outputs = {digest_of_output(call.response.parts["output"]) for call in calls} - {""}
    traces = {given_id, *(call.metadata.get("trace_id") for call in calls)} - {""}

    def is_it(part: Score | Text) -> bool:
        fields = part.body["fields"]
        is_named = as_text(fields.get("id")) == given_id or given_id in part.keys
        return is_named or part.trace_id in traces or digest_of_output(fields.get("output")) in outputs

    # Twice, since a part that holds the response may bring a trace that no call names.
    traces |= {part.trace_id for part in _find(is_it)} - {""}
    return _erase(_find(is_it), dry_run=dry_run)


def erase_parts_before(before: datetime, *, dry_run: bool) -> int:
    return _erase(_find(lambda part: part.received_at < before), dry_run=dry_run)


def _find(is_it: Callable[[Score | Text], bool]) -> list[Score | Text]:
    """Read through all parts, which are bounded, without the lock."""
    return [part for rows in (waiting_scores(), Text.objects.all()) for part in rows.iterator(CHUNK) if is_it(part)]


def _erase(parts: list[Score | Text], *, dry_run: bool) -> int:
    for start in range(0, 0 if dry_run else len(parts), CHUNK):
        _erase_some(parts[start : start + CHUNK])
    return len(parts)


@transaction.atomic
def _erase_some(parts: list[Score | Text]) -> None:
    hold(Lock.TELEMETRY)
    texts = [part for part in parts if isinstance(part, Text)]
    scores = list(waiting_scores().filter(one_of("id", [part.pk for part in parts if isinstance(part, Score)])))
    doomed = [
        one
        for one in gather(scores, texts, Directory())
        if one.score in scores or any(text in texts for text in one.texts)
    ]
    write_off([Fate(one, Outcome.ERASED) for one in doomed])
    Text.objects.filter(one_of("id", [text.pk for text in texts])).delete()

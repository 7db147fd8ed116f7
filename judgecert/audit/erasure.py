"""Erasing response text. Digests, scores and labels stay, so no figure moves and the history still verifies."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from certification.evidence.calls import counting_calls
from certification.labels.saving import lock_surface
from certification.labels.spot_checks import owed_checks
from certification.lifecycle.candidacies import live_candidacies
from certification.models import BridgePick, Dispute, FrameRow, Lease, TrialScore, WantedResponse
from certification.rules.gate import State
from core.canonical import timestamp
from core.errors import NotFound
from core.ledger.writing import record
from core.prose import shorten
from core.validation import Note, Strict
from grants.models import latest_grant
from grants.monitoring.sampling import owing_calls
from judgecert.uploads.models import Upload
from judgecert.uploads.storage import discard
from judges.models import Call, Cell, Response, Surface, Use
from telemetry.erasure import erase_parts_before, erase_parts_of

CHUNK = 500  # Responses to a transaction, so that ingest is never held up for long.
DECIDED = (State.CERTIFIED, State.REJECTED, State.INCONCLUSIVE, State.RETIRED)


class Order(Strict):
    actor: str
    note: Note = ""
    force: bool = False
    dry_run: bool = False


@dataclass
class Erasure:
    erased: int = 0
    needed: int = 0  # By a review. They were kept, unless the order was forced.
    uploads: int = 0  # Discarded whole, since nothing says which responses a file holds until it is imported.
    parts: int = 0  # Spans and scores that were held as telemetry.


def erase_call(cell: Cell, given_id: str, order: Order) -> Erasure:
    """The call's response, on every surface that was sent the very same text."""
    calls = Call.with_withdrawn.filter(cell=cell, given_id=given_id) if given_id.isprintable() else Call.objects.none()
    parts = erase_parts_of(given_id, calls.select_related("response"), dry_run=order.dry_run)
    if not (digests := set(calls.values_list("response__digest", flat=True))) and not parts:
        raise NotFound("unknown_call", f"{cell.name} has no call {shorten(given_id)!r}.")
    erasure = _erase(Response.objects.filter(digest__in=digests), Upload.objects.all(), order, before=None)
    return replace(erasure, parts=parts)


def erase_older(before: datetime, order: Order) -> Erasure:
    """Responses on which no call has been received since `before`."""
    fresh = Call.with_withdrawn.filter(response=OuterRef("pk"), received_at__gte=before)
    which = Response.objects.filter(first_seen__lt=before).exclude(Exists(fresh))
    parts = erase_parts_before(before, dry_run=order.dry_run)
    erasure = _erase(which, Upload.objects.filter(created_at__lt=before), order, before=timestamp(before))
    return replace(erasure, parts=parts)


def _erase(which: QuerySet[Response], uploads: QuerySet[Upload], order: Order, *, before: str | None) -> Erasure:
    # An erased response stays erased if it is reported again, but the new call brings a critique that may quote it.
    quoting = Call.with_withdrawn.filter(response=OuterRef("pk")).exclude(judge_text={})
    which = which.filter(~Q(body="") | Exists(quoting)).order_by("id")
    result = Erasure(uploads=uploads.count() if order.dry_run else discard(uploads))
    for surface in Surface.objects.order_by("id"):
        last = 0
        while ids := list(which.filter(surface=surface, id__gt=last).values_list("id", flat=True)[:CHUNK]):
            last = ids[-1]
            with transaction.atomic():
                lock_surface(surface.pk)
                found = dict(which.filter(id__in=ids).values_list("id", "digest"))
                needed = _needed_for_review(surface, list(found))
                doomed = {id: digest for id, digest in found.items() if order.force or id not in needed}
                if doomed and not order.dry_run:
                    Response.objects.filter(id__in=doomed).update(body="")
                    Call.with_withdrawn.filter(response_id__in=doomed).update(judge_text={})
                    TrialScore.objects.filter(response_id__in=doomed).update(critique=None)
                    facts = {"responses": list(doomed.values()), "needed_for_review": len(needed & set(doomed))}
                    facts |= {"before": before, "note": order.note}
                    record("text.erased", actor=order.actor, subject=surface.name, **facts)
            result.erased += len(doomed)
            result.needed += len(needed)
    transaction.on_commit(_empty_the_log)
    return result


def _needed_for_review(surface: Surface, responses: list[int]) -> set[int]:
    """Those that a person has been asked to read, or may yet be: for an undecided cell, or as a spot check."""
    undecided = live_candidacies().exclude(state__in=DECIDED)
    grants = filter(None, map(latest_grant, Cell.objects.filter(surface=surface).exclude(grants=None)))
    reasons: list[QuerySet[Any]] = [
        *(counting_calls(one, Use.EVIDENCE) for one in undecided.filter(cell__surface=surface).select_related("cell")),
        FrameRow.objects.filter(candidacy__in=undecided),  # An inherited frame may rest on replays alone.
        WantedResponse.objects.filter(candidacy__in=undecided),
        BridgePick.objects.filter(candidacy__in=undecided),
        *map(owing_calls, grants),
        owed_checks(),
        Dispute.objects.filter(settlement=None),
        Lease.objects.filter(ending="", expires_at__gt=timezone.now()),
    ]
    return {id for rows in reasons for id in rows.filter(response__in=responses).values_list("response", flat=True)}


def _empty_the_log() -> None:
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")

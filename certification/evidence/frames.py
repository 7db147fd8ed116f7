"""The frame: the frozen, ordered random sample that a candidacy is reviewed on."""

from collections.abc import Collection
from datetime import timedelta
from typing import Any, NamedTuple

from django.db.models import Exists, Min, OuterRef, QuerySet
from django.utils import timezone

from certification.models import Candidacy, FrameRow, Label
from certification.stats.discrimination import FRAME_SIZE
from core.errors import Conflict
from core.ledger.writing import SYSTEM, record
from core.sql import one_of
from judges.models import Call, Cell, Identity, Use

INHERITABLE_FOR = timedelta(days=90)
SECOND_REVIEW_ONE_IN = 10


class Drawn(NamedTuple):
    call_id: int
    response_id: int
    digest: str
    draw: int
    scores: dict[str, Any]


DRAWN_COLUMNS = ("id", "response_id", "response__digest", "response__draw", "scores")


def counting_calls(candidacy: Candidacy, *uses: Use) -> QuerySet[Call]:
    """The calls of these uses that count for the candidacy: under its identity, since the cell's last cut."""
    return Call.objects.filter(identity=candidacy.identity, id__gt=candidacy.cell.cut_call_id, use__in=uses)


def drawable(candidacy: Candidacy) -> QuerySet[Call]:
    """Evidence in the surface's random order, less the responses that the judge may have been tuned on."""
    alike = Identity.objects.filter(
        cell__surface=candidacy.cell.surface_id, setup_digest=candidacy.identity.setup_digest
    )
    first_applied = alike.aggregate(at=Min("created_at"))["at"]
    known_then = Label.objects.filter(response=OuterRef("response_id"), created_at__lt=first_applied)
    evidence = counting_calls(candidacy, Use.EVIDENCE).exclude(Exists(known_then))
    return evidence.order_by("response__draw", "response__digest")


def last_framed(cell: Cell) -> Candidacy | None:
    return cell.candidacies.exclude(frozen_at=None).select_related("identity").order_by("id").last()


def require_frame(cell: Cell) -> Candidacy:
    if framed := last_framed(cell):
        return framed
    raise Conflict("no_frame", "The cell has no frame yet: one is drawn when its soak is approved.")


def inheritable(candidacy: Candidacy) -> tuple[Candidacy, list[Drawn]] | None:
    """The previous frame under this identity's own verdicts, if it has scored every response in it."""
    previous = last_framed(candidacy.cell)
    if previous is None or not could_inherit(candidacy.identity, previous):
        return None
    rows, size = rescored(candidacy, previous)
    return (previous, rows) if len(rows) == size > 0 else None


def could_inherit(identity: Identity, previous: Candidacy) -> bool:
    drawn_at, cut_at = previous.frame_drawn_at, previous.cell.cut_at
    fresh = drawn_at is not None and timezone.now() - drawn_at < INHERITABLE_FOR and not (cut_at and drawn_at <= cut_at)
    return fresh and previous.identity.setup_digest == identity.setup_digest


def first_calls(candidacy: Candidacy, responses: Collection[int], *uses: Use) -> dict[int, Drawn]:
    """The first counting call on each response. Scoring one again gives no second chance."""
    calls = Call.objects.filter(one_of("response_id", responses), use__in=uses).order_by("-id")
    # The identity is tested here, so that the planner cannot prefer to read all of its calls.
    rows = (
        Drawn(*row)
        for identity, *row in calls.values_list("identity_id", *DRAWN_COLUMNS)
        if identity == candidacy.identity_id
    )
    return {row.response_id: row for row in rows if row.call_id > candidacy.cell.cut_call_id}


def rescored(candidacy: Candidacy, previous: Candidacy) -> tuple[list[Drawn], int]:
    """The rows of an earlier frame that this identity has scored, in order, and that frame's size."""
    order = list(previous.framerow_set.order_by("position").values_list("response_id", flat=True))
    scored = first_calls(candidacy, order, Use.EVIDENCE, Use.REPLAY)
    return [scored[response] for response in order if response in scored], len(order)


def freeze_frame(candidacy: Candidacy) -> None:
    """Draw or inherit the frame. The caller saves the candidacy."""
    now = timezone.now()
    if inherited := inheritable(candidacy):
        previous, rows = inherited
        candidacy.frame_drawn_at = previous.frame_drawn_at
    else:
        previous, rows = None, _draw(drawable(candidacy))
        candidacy.frame_drawn_at = now
    candidacy.frozen_at = now
    _append(candidacy, rows, start=0, inherited_from=previous.pk if previous else None)


def extend_frame(candidacy: Candidacy, size: int) -> bool:
    """Add evidence that no frame of this cell has held. Returns whether there was any."""
    framed = FrameRow.objects.filter(candidacy__cell=candidacy.cell_id, response=OuterRef("response_id"))
    rows = _draw(drawable(candidacy).exclude(Exists(framed)))
    if rows:
        _append(candidacy, rows, start=size, inherited_from=None)
    return bool(rows)


def _draw(calls: QuerySet[Call]) -> list[Drawn]:
    return [Drawn(*row) for row in calls.values_list(*DRAWN_COLUMNS)[:FRAME_SIZE]]


def _append(candidacy: Candidacy, rows: list[Drawn], *, start: int, inherited_from: int | None) -> None:
    FrameRow.objects.bulk_create(
        FrameRow(
            candidacy=candidacy,
            position=position,
            response_id=row.response_id,
            call_id=row.call_id,
            flagged=candidacy.identity.flagged(row.scores),
            twice=row.draw % SECOND_REVIEW_ONE_IN == 0,
        )
        for position, row in enumerate(rows, start)
    )
    # No verdicts here: a reviewer who is also an auditor could read them.
    record(
        "frame.drawn",
        actor=SYSTEM,
        subject=candidacy.cell.name,
        candidacy=candidacy.pk,
        start=start,
        inherited_from=inherited_from,
        responses=[row.digest for row in rows],
    )

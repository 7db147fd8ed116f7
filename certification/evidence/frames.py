"""The frame: the frozen, ordered random sample that a candidacy is reviewed on."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from certification.evidence.calls import DRAWN_COLUMNS, Drawn, counting_calls, groups_of
from certification.evidence.replays import first_verdicts
from certification.evidence.tuning import EarlierLabels
from certification.models import Candidacy, FrameRow
from certification.rules.methods import NEWEST
from core.errors import Conflict
from core.ledger.writing import SYSTEM, record
from core.sql import one_of
from judges.models import Call, Cell, Identity, Use

INHERITABLE_FOR = timedelta(days=90)


def drawable(candidacy: Candidacy) -> QuerySet[Call]:
    """Order the evidence at random, less the responses that the method leaves out for fear of tuning."""
    evidence = counting_calls(candidacy, Use.EVIDENCE)
    if left_out := EarlierLabels(candidacy).left_out:
        evidence = evidence.exclude(one_of("response_id", left_out))
    return evidence.order_by("response__draw", "response__digest")


def approved_calls(candidacy: Candidacy) -> QuerySet[Call]:
    """Narrow `drawable` to the calls that the soak's approver was shown."""
    return drawable(candidacy).filter(id__lte=candidacy.approved_tally["last_call_id"])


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
    return fresh and previous.identity.setup_digest == identity.setup_digest and not _lacks_hand_picked(previous)


def _lacks_hand_picked(previous: Candidacy) -> bool:
    """Say whether an older method left rows out of that frame which today's would keep in."""
    if previous.method is NEWEST:
        return False
    return EarlierLabels(Candidacy(cell=previous.cell, identity=previous.identity)).hand_picked_evidence() > 0


def rescored(candidacy: Candidacy, previous: Candidacy) -> tuple[list[Drawn], int]:
    """The rows of an earlier frame that this identity has scored, in order, and that frame's size."""
    order = list(previous.framerow_set.order_by("position").values_list("response_id", flat=True))
    scored = first_verdicts(candidacy, order)
    return [scored[response] for response in order if response in scored], len(order)


def freeze_frame(candidacy: Candidacy) -> None:
    """Draw or inherit the frame. The caller saves the candidacy."""
    now, candidacy.method_number = timezone.now(), NEWEST.number
    if inherited := inheritable(candidacy):
        previous, rows = inherited
        candidacy.frame_drawn_at = previous.frame_drawn_at
    else:
        previous, rows = None, _draw(candidacy, approved_calls(candidacy))
        candidacy.frame_drawn_at = now
    candidacy.frozen_at = now
    _append(candidacy, rows, start=0, inherited_from=previous.pk if previous else None)


def extend_frame(candidacy: Candidacy, size: int) -> bool:
    """Add evidence that no frame of this cell has held. Returns whether there was any."""
    framed = FrameRow.objects.filter(candidacy__cell=candidacy.cell_id, response=OuterRef("response_id"))
    rows = _draw(candidacy, drawable(candidacy).exclude(Exists(framed)))
    if rows:
        _append(candidacy, rows, start=size, inherited_from=None)
    return bool(rows)


def _draw(candidacy: Candidacy, calls: QuerySet[Call]) -> list[Drawn]:
    return [Drawn(*row) for row in calls.values_list(*DRAWN_COLUMNS)[: candidacy.method.frame_size]]


def _append(candidacy: Candidacy, rows: list[Drawn], *, start: int, inherited_from: int | None) -> None:
    responses = [row.response_id for row in rows]
    groups, earlier = groups_of(candidacy.cell, responses), EarlierLabels(candidacy).verdicts_then(responses)
    FrameRow.objects.bulk_create(
        FrameRow(
            candidacy=candidacy,
            position=position,
            response_id=row.response_id,
            call_id=row.call_id,
            flagged=candidacy.identity.flagged(row.scores),
            twice=row.draw % candidacy.method.second_review_one_in == 0,
            group=groups.get(row.response_id),
            earlier=earlier.get(row.response_id),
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

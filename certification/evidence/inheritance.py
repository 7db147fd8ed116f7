"""Carry-over: a new model, under the same prompt, facet and scope, takes over the last frame and its labels."""

from datetime import timedelta

from django.utils import timezone

from certification.evidence.calls import Drawn
from certification.evidence.replays import first_verdicts
from certification.evidence.tuning import lacks_hand_picked
from certification.models import Candidacy, Label, Purpose, Route
from certification.stats.detection import shares_differ
from core.errors import Conflict
from core.sql import one_of
from judges.models import Cell, Identity

INHERITABLE_FOR = timedelta(days=90)


def last_framed(cell: Cell) -> Candidacy | None:
    """Find the last of the cell's own candidacies to have a frame. A successor's is not yet the cell's."""
    framed = cell.candidacies.filter(staged_terms=None).exclude(frozen_at=None)
    return framed.select_related("identity").order_by("current", "frozen_at", "id").last()


def require_frame(cell: Cell) -> Candidacy:
    if framed := last_framed(cell):
        return framed
    raise Conflict("no_frame", "The cell has no frame yet: one is drawn when its soak is approved.")


def could_inherit(identity: Identity, previous: Candidacy) -> bool:
    drawn_at, cut_at = previous.frame_drawn_at, previous.cell.cut_at
    fresh = drawn_at is not None and timezone.now() - drawn_at < INHERITABLE_FOR and not (cut_at and drawn_at <= cut_at)
    alike = previous.identity.setup_digest == identity.setup_digest
    # A bridge's frame is its reserve, which has too few labels to stand by itself.
    return fresh and alike and previous.route != Route.BRIDGE and not lacks_hand_picked(previous)


def inheritable_frame(candidacy: Candidacy) -> Candidacy | None:
    previous = last_framed(candidacy.cell)
    return previous if previous and could_inherit(candidacy.identity, previous) else None


def rescored(candidacy: Candidacy, previous: Candidacy) -> tuple[list[Drawn], int]:
    """Give the rows of an earlier frame that this identity has scored, in order, and that frame's size."""
    order = list(previous.framerow_set.order_by("position").values_list("response_id", flat=True))
    scored = first_verdicts(candidacy, order)
    return [scored[response] for response in order if response in scored], len(order)


def scored_frame(candidacy: Candidacy) -> tuple[Candidacy, list[Drawn]] | None:
    """Give the inheritable frame under this identity's own verdicts, if it has scored all of it."""
    if (previous := inheritable_frame(candidacy)) is None:
        return None
    rows, size = rescored(candidacy, previous)
    return (previous, rows) if len(rows) == size > 0 else None


def seems_trained_on_labels(candidacy: Candidacy, previous: Candidacy) -> bool:
    """Say whether it strays from the old judge far more, or far less, on labelled responses than on others.

    A fine-tuned model, or examples among the parameters, can learn the labels with no change of prompt.
    """
    before = dict(previous.framerow_set.values_list("response_id", "flagged"))
    others = candidacy.wanted.filter(call__identity=previous.identity_id).exclude(purpose=Purpose.PROBE)
    before |= {
        response: previous.identity.flagged(scores)
        for response, scores in others.values_list("response_id", "call__scores")
    }
    now = first_verdicts(candidacy, before)
    differing = {
        response
        for response, one in now.items()
        if set(candidacy.identity.flagged(one.scores)) != set(before[response])
    }
    # Held labels too: a model that has learnt an import repeats it, which is just what gets it held.
    questions = [dimension.question_digest for dimension in candidacy.identity.dimensions]
    labels = Label.objects.filter(one_of("response_id", now), question_digest__in=questions)
    labelled = set(labels.values_list("response_id", flat=True))
    return shares_differ(len(differing & labelled), len(labelled), len(differing - labelled), len(now) - len(labelled))

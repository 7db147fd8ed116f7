"""What a candidacy needs from a given reviewer, in the order that it needs it."""

from collections.abc import Iterator
from typing import NamedTuple

from certification.evidence.dossier import Dossier, FramedCall
from certification.labels.spot_checks import owed_checks, with_labels
from certification.rules.gate import State
from certification.rules.truth import Source
from certification.stats.discrimination import Outcome
from core.canonical import sha256
from core.models import User
from judges.models import Cell

IN_REVIEW = (State.REVIEWING, State.AWAITING_CONFIRMATION)


class Offer(NamedTuple):
    turn: int
    response_id: int
    call_id: int
    dimensions: list[str]
    drawn_for: int | None = None  # A spot check's candidacy, whose judge's questions it is asked with.


def offers(dossier: Dossier, reviewer: User) -> list[Offer]:
    candidacy = dossier.candidacy
    if not candidacy.current:
        return []
    wanted = [*_first_reviews(dossier), *_second_reviews(dossier, reviewer)] if candidacy.state in IN_REVIEW else []
    return [*_spot_checks(candidacy.cell), *sorted(wanted)]


def _spot_checks(cell: Cell) -> Iterator[Offer]:
    """The oldest day first, and shuffled within it, so that the order does not tell a retry from a draft."""
    owed = with_labels(owed_checks().filter(cell=cell))
    owed.sort(key=lambda check: (check.spot.due_from, sha256(str(check.spot.response_id))))
    for turn, check in enumerate(owed):
        if check.missing:
            yield Offer(turn, check.spot.response_id, check.spot.call_id, check.missing, check.spot.candidacy_id)


def _first_reviews(dossier: Dossier) -> Iterator[Offer]:
    for outlier in dossier.unreviewed:
        yield Offer(outlier.turn, outlier.response_id, outlier.call_id, dossier.labels.missing(outlier.response_id))
    if dossier.prefix.outcome == Outcome.OPEN:
        for row in dossier.frame[len(dossier.counted) : dossier.bars.max_labels]:
            if missing := dossier.labels.missing(row.response_id):
                yield Offer(row.position, row.response_id, row.call_id, missing)


def _second_reviews(dossier: Dossier, reviewer: User) -> Iterator[Offer]:
    """The tenth was drawn with the frame, so it cannot favour labels that disagree with the judge."""
    for row in dossier.counted:
        if row.twice and wants_second_opinion(dossier, row, reviewer):
            yield Offer(row.position, row.response_id, row.call_id, dossier.names)


def wants_second_opinion(dossier: Dossier, row: FramedCall, reviewer: User) -> bool:
    given = dossier.labels.all_on(row.response_id)
    people = {one.reviewer_id for one in given}
    return len(people) == 1 and reviewer.pk not in people and all(m.source != Source.SETTLEMENT for m in given)

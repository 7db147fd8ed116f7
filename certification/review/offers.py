"""What a candidacy needs from a given reviewer, in the order that it needs it."""

from collections.abc import Iterator
from typing import NamedTuple

from certification.evidence.dossier import Dossier, FramedCall
from certification.labels.spot_checks import waiting_spot_checks
from certification.models import Candidacy
from certification.rules.gate import State
from certification.rules.truth import Source
from certification.stats.discrimination import Outcome
from core.canonical import sha256
from core.models import User

IN_REVIEW = (State.REVIEWING, State.AWAITING_CONFIRMATION)


class Offer(NamedTuple):
    turn: int
    response_id: int
    call_id: int
    dimensions: list[str]


def offers(dossier: Dossier, reviewer: User) -> list[Offer]:
    candidacy = dossier.candidacy
    if candidacy.current and candidacy.state == State.CERTIFIED:
        return sorted(_spot_checks(candidacy))
    if candidacy.state not in IN_REVIEW:
        return []
    return sorted([*_first_reviews(dossier), *_second_reviews(dossier, reviewer)])


def _spot_checks(candidacy: Candidacy) -> Iterator[Offer]:
    """The oldest day first, and shuffled within it, so that the order does not tell a retry from a draft."""
    spots, index = waiting_spot_checks(candidacy)
    shuffled = sorted(spots, key=lambda spot: (spot.due_from, sha256(str(spot.response_id))))
    for turn, spot in enumerate(shuffled):
        if missing := index.missing(spot.response_id):
            yield Offer(turn, spot.response_id, spot.call_id, missing)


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

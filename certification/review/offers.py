"""What a candidacy needs from a given reviewer, in the order that it needs it."""

from collections.abc import Iterator
from typing import NamedTuple

from certification.evidence.dossier import Dossier
from certification.evidence.review_evidence import FramedCall
from certification.labels.checks import may_check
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
    drawn_for: int | None = None  # The candidacy, if another's, whose judge's questions it is asked with.


def offers(dossier: Dossier, reviewer: User) -> list[Offer]:
    candidacy = dossier.candidacy
    owed = _spot_checks(candidacy.cell, reviewer) if candidacy.current else ()
    if not candidacy.is_live or candidacy.state not in IN_REVIEW:
        return list(owed)
    wanted = [*_first_reviews(dossier), *_second_reviews(dossier, reviewer), *_bridge_reviews(dossier, reviewer)]
    return [*owed, *sorted(wanted, key=lambda offer: offer[:2])]


def _spot_checks(cell: Cell, reviewer: User) -> Iterator[Offer]:
    """The oldest day first, and shuffled within it, so that the order does not tell a retry from a draft."""
    owed = with_labels(owed_checks().filter(cell=cell))
    owed.sort(key=lambda check: (check.spot.due_from, sha256(str(check.spot.response_id))))
    for turn, check in enumerate(owed):
        spot = check.spot
        if check.missing or (check.unchecked and may_check(check.given, spot.response_id, reviewer.pk)):
            asked = check.missing or check.given.not_by(spot.response_id, reviewer.pk)
            yield Offer(turn, spot.response_id, spot.call_id, asked, spot.candidacy_id)


def _first_reviews(dossier: Dossier) -> Iterator[Offer]:
    for outlier in dossier.unreviewed:
        yield Offer(outlier.turn, outlier.response_id, outlier.call_id, dossier.labels.missing(outlier.response_id))
    if dossier.provisional.outcome == Outcome.OPEN and not dossier.bridge_waiting:
        for row in dossier.frame[len(dossier.counted) : dossier.bars.max_labels]:
            if missing := dossier.labels.missing(row.response_id):
                yield Offer(row.position, row.response_id, row.call_id, missing)


def _bridge_reviews(dossier: Dossier, reviewer: User) -> Iterator[Offer]:
    """Scatter the bridge's items among the outliers, so that the order tells neither from the other."""
    labels, waiting = dossier.labels, {pick.response_id for pick in dossier.bridge_waiting}
    for pick in dossier.bridged:
        if pick.response_id in waiting:
            asked = labels.missing(pick.response_id)
        elif dossier.candidacy.check_failures and may_check(labels, pick.response_id, reviewer.pk):
            asked = labels.not_by(pick.response_id, reviewer.pk)
        else:
            continue
        # A row is asked under its own judge, which knows only the questions that the two share.
        if asked := [name for name in asked if not pick.is_row or name in pick.dimensions]:
            turn = int(pick.digest, 16) % dossier.method.min_labels
            yield Offer(turn, pick.response_id, pick.call_id, asked, pick.drawn_for_id)


def _second_reviews(dossier: Dossier, reviewer: User) -> Iterator[Offer]:
    for row in dossier.counted:
        if wants_second_opinion(dossier, row, reviewer):
            yield Offer(row.position, row.response_id, row.call_id, dossier.labels.not_by(row.response_id, reviewer.pk))


def wants_second_opinion(dossier: Dossier, row: FramedCall, reviewer: User) -> bool:
    """Ask on a random tenth, and on every failure if they are checked. Neither depends on what the judge said."""
    if dossier.candidacy.check_failures and may_check(dossier.labels, row.response_id, reviewer.pk):
        return True
    given = dossier.labels.all_on(row.response_id) if row.twice else []
    people = {one.reviewer for one in given}
    return len(people) == 1 and reviewer.pk not in people and all(one.source != Source.SETTLEMENT for one in given)

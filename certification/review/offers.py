"""What a candidacy needs from a given reviewer, in the order that it needs it."""

import heapq
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import NamedTuple

from django.db.models import QuerySet

from certification.evidence.dossier import Dossier
from certification.evidence.frame_rows import FramedCall
from certification.labels.checks import may_check
from certification.labels.index import LabelIndex
from certification.labels.spot_checks import owed_checks, owes_checks, with_labels
from certification.models import SpotCheck
from certification.review.backlog import stored_forecast
from certification.rules.gate import State
from certification.rules.truth import Source
from certification.stats.discrimination import Outcome
from core.canonical import sha256
from core.models import User

IN_REVIEW = (State.REVIEWING, State.AWAITING_CONFIRMATION)
FEWEST_AHEAD = 10  # One miss can undo a forecast that a review is about to end.
IN_TURN = attrgetter("turn", "response_id")


class Offer(NamedTuple):
    turn: int
    response_id: int
    call_id: int
    dimensions: list[str]
    candidacy_id: int  # Whose judge's questions it is asked with. For a spot check or a bridge, maybe an earlier one.


def offers(dossier: Dossier, reviewer: User) -> Iterator[Offer]:
    """Give what a candidacy needs: its cell's spot checks, and then its review, whose frame is read as needed."""
    candidacy = dossier.candidacy
    if candidacy.current and owes_checks(candidacy.cell_id):
        yield from check_offers(owed_checks().filter(cell=candidacy.cell_id), reviewer)
    if candidacy.is_live and candidacy.state in IN_REVIEW:
        yield from heapq.merge(
            sorted(_outlier_reviews(dossier), key=IN_TURN),
            _first_reviews(dossier, _uncounted(dossier)),
            _second_reviews(dossier, dossier.counted, reviewer),
            sorted(_bridge_reviews(dossier, reviewer), key=IN_TURN),
            key=IN_TURN,
        )


def coming_offers(dossier: Dossier, reviewer: User) -> Iterator[Offer]:
    """Give what a review needs now, and what it will need of the rows that its forecast says it may reach."""
    forecast = stored_forecast(dossier.candidacy)
    reach = max(forecast.high + forecast.labelled, FEWEST_AHEAD) if forecast else dossier.method.min_labels
    ahead = list(islice(_uncounted(dossier), reach))
    yield from _outlier_reviews(dossier)
    yield from _first_reviews(dossier, ahead)
    yield from _second_reviews(dossier, [*dossier.counted, *ahead], reviewer)
    yield from _bridge_reviews(dossier, reviewer)


def check_offers(spots: QuerySet[SpotCheck], reviewer: User) -> Iterator[Offer]:
    """Offer the oldest day first, and shuffled within it, so that the order does not tell a retry from a draft."""
    owed = with_labels(spots)
    owed.sort(key=lambda check: (check.spot.reopened_at or check.spot.due_from, sha256(str(check.spot.response_id))))
    for turn, check in enumerate(owed):
        spot = check.spot
        if asked := check_questions(check.given, spot.response_id, reviewer, checked=check.check_failures):
            yield Offer(turn, spot.response_id, spot.call_id, asked, spot.candidacy_id)


def check_questions(given: LabelIndex, response_id: int, reviewer: User, *, checked: bool) -> list[str]:
    """List the questions that a spot check has for this reviewer. `checked` says whether failures are."""
    is_second = checked and may_check(given, response_id, reviewer.pk)
    return given.missing(response_id) or (given.not_by(response_id, reviewer.pk) if is_second else [])


def _uncounted(dossier: Dossier) -> Iterable[FramedCall]:
    """Give the frame's rows that the review may yet count, in order."""
    if dossier.provisional.outcome != Outcome.OPEN or dossier.bridge_waiting:
        return ()
    return islice(dossier.frame, len(dossier.counted), dossier.bars.max_labels)


def _outlier_reviews(dossier: Dossier) -> Iterator[Offer]:
    for outlier in dossier.unreviewed:
        missing = dossier.labels.missing(outlier.response_id)
        yield Offer(outlier.turn, outlier.response_id, outlier.call_id, missing, dossier.candidacy.pk)


def _first_reviews(dossier: Dossier, rows: Iterable[FramedCall]) -> Iterator[Offer]:
    for row in rows:
        if missing := dossier.labels.missing(row.response_id):
            yield Offer(row.position, row.response_id, row.call_id, missing, dossier.candidacy.pk)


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


def _second_reviews(dossier: Dossier, rows: list[FramedCall], reviewer: User) -> Iterator[Offer]:
    for row in rows:
        if wants_second_opinion(dossier, row, reviewer):
            asked = dossier.labels.not_by(row.response_id, reviewer.pk)
            yield Offer(row.position, row.response_id, row.call_id, asked, dossier.candidacy.pk)


def wants_second_opinion(dossier: Dossier, row: FramedCall, reviewer: User) -> bool:
    """Ask on a random tenth, and on every failure if they are checked. Neither depends on what the judge said."""
    if dossier.candidacy.check_failures and may_check(dossier.labels, row.response_id, reviewer.pk):
        return True
    given = dossier.labels.all_on(row.response_id) if row.twice else []
    people = {one.reviewer for one in given}
    return len(people) == 1 and reviewer.pk not in people and all(one.source != Source.SETTLEMENT for one in given)

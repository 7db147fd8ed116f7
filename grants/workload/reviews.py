"""The readings that each review in progress still needs."""

from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

from certification.labels.checks import reviewers_at_hand
from certification.labels.index import LabelIndex
from certification.lifecycle.candidacies import live_candidacies
from certification.models import BridgePick, Candidacy, FrameRow, Outlier, Route
from certification.review.backlog import failures_to_check, items_left, rows_to_come
from certification.rules.gate import State


class Reading(NamedTuple):
    response_id: int
    second: bool = False


class OpenReview(NamedTuple):
    candidacy: Candidacy
    readings: set[Reading]
    checks: int  # Second readings of failures, which cannot be told by response beforehand.
    known: bool  # Whether a forecast says how much of the frame it needs.


def open_reviews() -> list[OpenReview]:
    """List the reviews in the order that the queue serves them."""
    under_way = live_candidacies().filter(state=State.REVIEWING).select_related("cell", "identity")
    reviews = sorted(under_way.defer("decided_prefix", "tally", "approved_tally").order_by("frozen_at"), key=items_left)
    picks = list(_picks(reviews))
    asked = {one.pk: one.identity.dimensions for one in reviews}
    dimensions = [dimension for some in asked.values() for dimension in some]
    labels = LabelIndex(dimensions, [pick.response_id for _, pick in picks], key=attrgetter("question_digest"))
    needed: dict[int, set[Reading]] = {pk: set() for pk in asked}
    for pk, pick in picks:
        if pick.second or not all(labels.on(pick.response_id, one.question_digest) for one in asked[pk]):
            needed[pk].add(pick)
    return [OpenReview(one, needed[one.pk], failures_to_check(one), rows_to_come(one) is not None) for one in reviews]


def _picks(reviews: Sequence[Candidacy]) -> Iterator[tuple[int, Reading]]:
    """Give each review's outliers, its bridge's disagreements, and the rows that it is forecast to count."""
    bridging = [one for one in reviews if one.route == Route.BRIDGE]
    for picks in (
        Outlier.objects.filter(candidacy__in=reviews),
        BridgePick.objects.filter(candidacy__in=bridging, is_row=False),
    ):
        yield from ((pk, Reading(response)) for pk, response in picks.values_list("candidacy", "response"))

    spans = {}
    for one in reviews:
        counted = (one.report or {}).get("labels_counted", 0)
        spans[one.pk] = range(counted, counted + (rows_to_come(one) or 0))
    has_second_reviewer = len(reviewers_at_hand()) > 1
    furthest = max((span.stop for span in spans.values()), default=0)
    rows = FrameRow.objects.filter(candidacy__in=reviews, position__lt=furthest)
    for pk, position, response, twice in rows.values_list("candidacy", "position", "response", "twice"):
        if position in spans[pk]:
            yield pk, Reading(response)
            if twice and has_second_reviewer:
                yield pk, Reading(response, second=True)

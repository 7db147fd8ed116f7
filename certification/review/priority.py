"""The order in which the queue turns to cells: checks that would suspend a grant, then the review nearest its end."""

from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from certification.labels.spot_checks import owed_checks
from certification.lifecycle.candidacies import live_candidacies
from certification.models import Lease
from certification.review.backlog import items_left, load_owed
from certification.review.offers import IN_REVIEW
from certification.rules.gate import State
from core.models import User


class Turn(NamedTuple):
    surface_id: int
    cell_id: int
    candidacy_id: int | None = None  # None takes the cell's own, and then its successor.


def turns(reviewer: User, within: Q) -> Iterator[Turn]:
    """Go through the candidacies that may have work for this reviewer, among those that `within` selects."""
    owes = Q(Exists(owed_checks().filter(cell=OuterRef("cell"))), current=True)
    waiting = live_candidacies().filter(within, Q(state__in=IN_REVIEW) | owes)
    rows = list(waiting.select_related("cell").defer("decided_prefix", "tally", "approved_tally").order_by("frozen_at"))
    turn_of = {one.pk: Turn(one.cell.surface_id, one.cell_id, one.pk) for one in rows}
    granted = {one.cell_id: one.pk for one in rows if one.current and one.state == State.CERTIFIED}

    running = Lease.objects.filter(expires_at__gt=timezone.now())
    elsewhere = running.filter(Q(ending="") & ~Q(reviewer=reviewer) | Q(ending="handed_back", reviewer=reviewer))
    checks = owed_checks().filter(cell__in=granted).exclude(response__in=elsewhere.values("response"))
    soonest = dict.fromkeys(check.cell_id for check in load_owed(checks) if check.is_for(reviewer.pk))
    yield from (turn_of.pop(granted[cell]) for cell in soonest)

    # The review that they are in the middle of keeps its turn, so that a new forecast does not swap their item.
    begun = set(running.filter(reviewer=reviewer, ending="").values_list("candidacy_id", flat=True))
    rest = [one for one in rows if one.pk in turn_of]
    rest.sort(key=lambda one: (one.pk not in begun, one.state not in IN_REVIEW, items_left(one)))
    yield from (turn_of[one.pk] for one in rest)

"""Spot checks: the items that monitoring puts in the queue. They belong to the cell, and only a cut voids them."""

from collections import defaultdict
from typing import NamedTuple

from django.db.models import F, QuerySet

from certification.labels.checks import refer_to_approver
from certification.labels.index import LabelIndex
from certification.labels.reopening import reopen
from certification.labels.saving import open_dispute, unsettled
from certification.models import SpotCheck
from certification.rules.truth import Answer, Source, claims_invention
from core import sql
from core.loading import load
from judges.models import Cell, Identity

DRAFT, RETRY = "draft", "retry"  # The kinds that are drawn at random. The others are suspects.


class LabelledCheck(NamedTuple):
    """A spot check, the judge that it was drawn for, and the labels on that judge's questions."""

    spot: SpotCheck
    identity: Identity
    given: LabelIndex
    check_failures: bool  # As the candidacy that it was drawn for has it.

    @property
    def labels(self) -> dict[str, str | None]:
        return self.given.resolved(self.spot.response_id)

    @property
    def missing(self) -> list[str]:
        return self.given.missing(self.spot.response_id)

    @property
    def unchecked(self) -> bool:
        """Whether it holds a failure that still waits for a second person."""
        return self.check_failures and bool(self.given.unchecked(self.spot.response_id))

    @property
    def is_upheld_invention(self) -> bool:
        """Whether an approver has ruled that this is a retry which invented its data, and which the judge passed."""
        given = self.given.all_on(self.spot.response_id)
        upheld = any(one.source == Source.SETTLEMENT and one.value == Answer.INVENTED for one in given)
        return upheld and self.spot.kind == RETRY


def standing_checks() -> QuerySet[SpotCheck]:
    return SpotCheck.objects.filter(void=False)


def owed_checks() -> QuerySet[SpotCheck]:
    return standing_checks().filter(done=False)


def owes_checks(cell_id: int) -> bool:
    """Every label and every item asks this, and most cells under review owe none."""
    owed = "SELECT 1 FROM certification_spot WHERE cell_id = %s AND NOT done AND NOT void LIMIT 1"
    return bool(sql.run(owed, [cell_id]))


def with_labels(spots: QuerySet[SpotCheck]) -> list[LabelledCheck]:
    """Load spot checks with their labels, in the order that they were drawn."""
    drawn = spots.annotate(judge=F("candidacy__identity"), checked=F("candidacy__check_failures"))
    rows = [(spot, spot.judge, spot.checked) for spot in drawn.order_by("id")]
    responses = defaultdict(list)
    for spot, judge, _ in rows:
        responses[judge].append(spot.response_id)
    among, judges = sql.among(responses)
    identities = {one.pk: one for one in load(Identity, f"id {among}", judges)} if rows else {}
    indexes = {judge: LabelIndex(identities[judge].dimensions, ids) for judge, ids in responses.items()}
    return [LabelledCheck(spot, identities[judge], indexes[judge], checked) for spot, judge, checked in rows]


def close_spot_checks(cell: Cell) -> bool:
    """Close the spot checks that are labelled, checked and undisputed. Say whether there is anything new to weigh."""
    if not owes_checks(cell.pk):
        return False
    owed = with_labels(owed_checks().filter(cell=cell))
    for check in owed:
        _refer_inventions(check)
    labelled = [check for check in owed if not check.missing]
    for check in labelled:
        if check.unchecked:
            refer_to_approver(check.given, [check.spot.response_id])
    labelled = [check for check in labelled if not check.unchecked]
    done = []
    for identity in {check.identity for check in labelled}:
        ids = {check.spot.response_id: check.spot.pk for check in labelled if check.identity == identity}
        done += [ids[response] for response in ids.keys() - unsettled(list(ids), identity.dimensions)]
    SpotCheck.objects.filter(pk__in=done).update(done=True)
    # An upheld invention does not wait for a dispute on one of the response's other questions.
    return bool(done) or any(check.is_upheld_invention for check in owed)


def reopen_unlabelled_checks(cell: Cell) -> None:
    """Ask again for any spot check that its hold did not reopen, as when it closed at the same moment."""
    doubtful = standing_checks().filter(cell=cell, done=True, response__label__imported__held_at_entry__gt=0)
    reopen([check.spot.pk for check in with_labels(doubtful) if check.missing])


def void_spot_checks(cell: Cell) -> None:
    """Strike out all that a cell's spot checks show and owe. Only a cut may do so."""
    standing_checks().filter(cell=cell).update(void=True)


def _refer_inventions(check: LabelledCheck) -> None:
    """Send every claim of invention to an approver, so that being asked says nothing of the verdict."""
    for dimension in check.identity.dimensions:
        if claims_invention(check.given.on(check.spot.response_id, dimension.name)):
            open_dispute(check.spot.response_id, dimension, "invention")

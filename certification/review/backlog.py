"""What reviewers still owe, read from stored figures in a fixed number of queries."""

from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from django.db.models import QuerySet

from certification.labels.index import LabelIndex
from certification.models import OWED_FROM, Candidacy, SpotCheck
from certification.rules.gate import State
from certification.rules.truth import is_unchecked_failure
from certification.stats.discrimination import Outcome
from certification.stats.forecast import Forecast
from judges.models import Identity


class OwedCheck(NamedTuple):
    """A spot check that is not done, and who could move it on."""

    cell_id: int
    response_id: int
    due_from: datetime
    unlabelled: bool
    failed_by: set[int]  # The reviewers whose failures wait for a second person.

    def is_for(self, reviewer_id: int) -> bool:
        """Say whether the queue would give it to this reviewer. A disputed one is for an approver."""
        return self.unlabelled or bool(self.failed_by - {reviewer_id})


def load_owed(spots: QuerySet[SpotCheck]) -> list[OwedCheck]:
    """Load these spot checks, oldest first."""
    columns = ("cell_id", "response_id", OWED_FROM, "candidacy__identity", "candidacy__check_failures")
    rows = list(spots.order_by(OWED_FROM, "id").values_list(*columns))
    judges = Identity.objects.only("facet").in_bulk({judge for *_, judge, _ in rows})
    dimensions = [dimension for judge in judges.values() for dimension in judge.dimensions]
    index = LabelIndex(dimensions, [row[1] for row in rows], key=attrgetter("question_digest"))
    owed = []
    for cell, response, due_from, judge, checked in rows:
        given = [index.on(response, dimension.question_digest) for dimension in judges[judge].dimensions]
        failed_by = {labels[0].reviewer for labels in given if checked and is_unchecked_failure(labels)}
        owed.append(OwedCheck(cell, response, due_from, not all(given), failed_by))
    return owed


def stored_forecast(candidacy: Candidacy) -> Forecast | None:
    """Read the forecast that the last job left."""
    stored = (candidacy.insights or {}).get("forecast")
    return Forecast(**stored) if stored else None


def rows_to_come(candidacy: Candidacy, *, unlabelled: bool = False) -> int | None:
    """Estimate how many more rows of its frame a review will count. None means that nothing forecasts it."""
    report, waiting = candidacy.report or {}, _bridge_waiting(candidacy)
    if candidacy.state != State.REVIEWING or report.get("outcome", Outcome.OPEN) != Outcome.OPEN:
        return 0
    if forecast := stored_forecast(candidacy):
        # A bridge's forecast includes its disagreements.
        return max(0, forecast.median - waiting) + (0 if unlabelled else forecast.labelled)
    # A bridge may be enough by itself, and there is no forecast once only the checks of failures are left.
    return 0 if waiting or report.get("unchecked") else None


def items_left(candidacy: Candidacy) -> int:
    """Estimate the items that a review still needs. With no forecast, that is all that its frame has left."""
    report, rows = candidacy.report or {}, rows_to_come(candidacy, unlabelled=True)
    if rows is None:
        rows = report.get("frame_size", 0) - report.get("labels_counted", 0)
    outliers = report.get("outliers", {})
    picks: int = outliers.get("picked", 0) - outliers.get("reviewed", 0) + _bridge_waiting(candidacy)
    return rows + picks + failures_to_check(candidacy)


def failures_to_check(candidacy: Candidacy) -> int:
    """Estimate the second readings that a review's failures will take, where they are checked."""
    forecast = stored_forecast(candidacy) if candidacy.check_failures and candidacy.state == State.REVIEWING else None
    return int((candidacy.report or {}).get("unchecked", 0)) + (forecast.checks if forecast else 0)


def _bridge_waiting(candidacy: Candidacy) -> int:
    return int(((candidacy.report or {}).get("bridge") or {}).get("waiting", 0))

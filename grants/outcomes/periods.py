"""What is stored of a week, or of many: counts and estimates, in a form that a surface can add up."""

from collections.abc import Sequence
from datetime import date

from pydantic import BaseModel

from certification.stats.outcomes import Range, Stratum
from certification.stats.strata import Interval, dependent_total
from grants.outcomes.drafts import ONCE, Counts, added

# A draft's cells each count these, so a surface takes them from one.
SHARED = ("sent_back", "replaced", "unresolved", "producer.")
# Cells on a surface draw the same responses and are told of the same checks, so a sum would count them again.
OVERLAPPING = ("labels.drafts", "labels.retries", "labels.doubtful", Stratum.FAILED_A_CHECK)


class Period(BaseModel):
    counts: Counts = {}
    measured: Counts = {}  # The same, of only the evidence that the estimates speak for.
    first: Interval | None = None  # Shares of the measured drafts.
    delivered: Interval | None = None
    net_prevented: Interval | None = None  # Numbers of responses.
    prevented: Range | None = None
    spoiled: Range | None = None
    caught_by_checks: Interval | None = None
    caught_past_checks: Interval | None = None


class Headline(BaseModel):
    whole: Period = Period()
    reflecting: Period | None = None  # The weeks with a grant or a retry.
    latest: Period = Period()  # The last week with any traffic.

    @property
    def leading(self) -> Period:
        """The period that says most about reflection, since weeks without any only dilute what it does."""
        return self.reflecting or self.whole


class Periods(Headline):
    weeks: dict[date, Period] = {}


def across_cells(facets: Sequence[Period], everyone: Sequence[Period]) -> Period:
    """Add up the estimates of the `facets`, one cell for each, and the work of `everyone` on the surface."""
    counts = _once([one.counts for one in everyone]) | _behind_the_estimates(facets or everyone)
    # The cells that reflected may have no figure, and idle ones cannot speak for them.
    if not facets or (counts.get("replaced") and not any(one.counts.get("replaced") for one in facets)):
        return Period(counts=counts)
    # A cell that measures no gain still costs, and all of that is charged to the gains of the others.
    gaining = [one for one in facets if one.net_prevented]
    paid = [one.measured if any(one is other for other in gaining) else one.counts for one in everyone]
    sizes = {name: max(one.measured.get(name, 0) for one in facets) for name in ("drafts", "checked")}
    return Period(
        counts=counts,
        measured=_once(paid) | sizes,
        first=_sum([one.first for one in facets]),
        delivered=_sum([one.delivered for one in facets]),
        net_prevented=_sum([one.net_prevented for one in facets]),
        prevented=_widest([one.prevented for one in facets]),
        spoiled=_widest([one.spoiled for one in facets]),
        caught_by_checks=_sum([one.caught_by_checks for one in facets]),
        caught_past_checks=_sum([one.caught_past_checks for one in facets]),
    )


def _behind_the_estimates(cells: Sequence[Period]) -> Counts:
    """Count the verdicts and labels of only these cells, since they are shown beside these cells' estimates."""
    total = added(*(one.counts for one in cells))
    most = {name: max((one.counts.get(name, 0) for one in cells), default=0) for name in OVERLAPPING}
    return {stratum: total[stratum] for stratum in Stratum} | most


def _once(cells: Sequence[Counts]) -> Counts:
    """Add cells' counts up, with each draft and each of the producer's retries counted once."""
    total = added(*cells)
    most = {
        name: max((one.get(name, 0) for one in cells), default=0)
        for name in ("drafts", "left_out", "picked", "checked")
    }
    once = {name.removeprefix(ONCE): value for name, value in total.items() if name.startswith(ONCE)}
    return {name: value for name, value in total.items() if not name.startswith((*SHARED, ONCE))} | once | most


def _sum(parts: Sequence[Interval | None]) -> Interval | None:
    return None if None in parts else dependent_total(filter(None, parts))


def _widest(parts: Sequence[Range | None]) -> Range | None:
    return None if None in parts else Range(*map(sum, zip(*filter(None, parts), strict=True)))

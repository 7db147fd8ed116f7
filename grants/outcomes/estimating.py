"""Turning a cell's counts and random labels into its figures, by week and over all its weeks."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from datetime import date

from certification.stats.outcomes import REPLACED, RETRIES, JudgeWeek, Range, Stratum, Study, Traffic
from certification.stats.strata import Interval
from grants.models import OutcomeCount
from grants.outcomes.calls import SurfaceCalls
from grants.outcomes.counting import Day
from grants.outcomes.drafts import Counts, added
from grants.outcomes.periods import Period, Periods
from grants.outcomes.samples import RandomLabels, Sampled
from judges.models import Cell

NONE, NO_CHANGE = Interval(0, 0, 0), Range(0, 0)


def estimate_periods(cell: Cell) -> Periods:
    rows = OutcomeCount.objects.filter(identity__cell=cell).values_list(*Day._fields, "counts")
    days = {Day(*key): counts for *key, counts in rows}
    counts: dict[JudgeWeek, list[Counts]] = defaultdict(list)  # Of all live drafts.
    fair: dict[JudgeWeek, list[Counts]] = defaultdict(list)
    for day, counted in days.items():
        counts[_week(day)].append(counted if day.fair else _as_left_out(counted))
        fair[_week(day)].append(counted if day.fair else {})
    traffic = {week: Traffic(_strata(added(*counted))) for week, counted in fair.items()}
    for label in _random_labels(cell, days):
        if (week := _week(label.day)) in traffic:  # Unless it was drawn since the count.
            counts[week].append(_as_counts(label))
            for stratum in label.strata:
                traffic[week].labels[stratum].add(label.failed, label.weight)
    study, totals = Study(traffic), {week: added(*counted) for week, counted in counts.items()}

    def period(numbers: Collection[int]) -> Period:
        weeks = [week for week in traffic if week.week in numbers]
        return _period(study, weeks, added(*(totals[week] for week in weeks)), fair)

    numbers = sorted({week.week for week in traffic})
    reflecting = {week.week for week, total in totals.items() if total["granted"] or total["sent_back"]}
    weeks = {date.fromordinal(7 * number + 1): period({number}) for number in numbers}
    return Periods(
        whole=period(set(numbers)),
        reflecting=period(reflecting) if reflecting else None,
        latest=weeks[max(weeks)] if weeks else Period(),
        weeks=weeks,
    )


def _period(study: Study, weeks: list[JudgeWeek], counts: Counts, fair: Mapping[JudgeWeek, list[Counts]]) -> Period:
    found = study.findings(weeks)
    measured = added(*(counted for week in found.covered for counted in fair[week]))
    unchanged = not counts["replaced"]  # Which takes no label to know.
    checked = counts["checked"] > 0
    return Period(
        counts=counts,
        measured=counts if unchanged and not found.covered else measured,
        first=found.first and found.first.over(found.drafts),
        delivered=found.delivered and found.delivered.over(found.drafts),
        net_prevented=NONE if unchanged else found.net_prevented,
        prevented=NO_CHANGE if unchanged else found.prevented,
        spoiled=NO_CHANGE if unchanged else found.spoiled,
        caught_by_checks=NONE if checked and not counts[Stratum.FAILED_A_CHECK] else found.caught_by_checks,
        caught_past_checks=NONE if checked and not counts[Stratum.FLAGGED_PAST_CHECKS] else found.caught_past_checks,
    )


def _random_labels(cell: Cell, days: Mapping[Day, Counts]) -> Iterator[Sampled]:
    surface = SurfaceCalls(cell.surface_id)
    for identity in cell.identities.filter(pk__in={day.identity_id for day in days}):
        labels = RandomLabels(identity, surface, days)
        yield from labels.first_drafts()
        yield from labels.delivered_retries()


def _week(day: Day) -> JudgeWeek:
    return JudgeWeek(day.identity_id, day.week.toordinal() // 7)  # The calendar's first day was a Monday.


def _strata(counts: Counts) -> Counter[Stratum]:
    return Counter({stratum: round(counts[stratum]) for stratum in Stratum})


def _as_left_out(counts: Counts) -> Counts:
    """Keep what drafts that are not evidence cost, and keep them out of every rate."""
    kept = {name: value for name, value in counts.items() if name not in {"drafts", "checked", *Stratum}}
    return kept | {"left_out": counts.get("drafts", 0)}


def _as_counts(label: Sampled) -> Counts:
    if label.failed is None:
        return {"labels.doubtful": 1}
    if set(label.strata) & set(RETRIES):
        return {"labels.retries": 1}
    return {"labels.drafts": 1, "labels.replaced": int(bool(set(label.strata) & set(REPLACED)))}

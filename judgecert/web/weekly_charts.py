"""The geometry of the charts of weekly estimates: a mark for each, on a bar that spans its interval."""

from collections.abc import Mapping, Sequence
from datetime import date
from itertools import groupby
from math import ceil, floor
from typing import NamedTuple

from certification.stats.strata import Interval
from grants.outcomes.figures import Estimate
from grants.outcomes.reports import Week
from judgecert.web.charts import BOTTOM, LEFT, RIGHT, TOP

MOST_WEEKS, MOST_DATES, MOST_STEPS = 26, 5, 5
STEPS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)


class Mark(NamedTuple):
    week: date
    value: Interval
    x: float
    y: float
    low_y: float
    high_y: float


class Series(NamedTuple):
    name: str
    marks: list[Mark]
    lines: list[str]  # One for each run of weeks that have a figure.


class WeeklyChart(NamedTuple):
    series: list[Series]
    ticks: list[tuple[float, float]]
    dates: list[tuple[float, date]]
    zero_y: float


def rates_chart(weeks: Sequence[Week]) -> WeeklyChart | None:
    first = {week.week: _interval(week.first_draft_failure_rate) for week in weeks}
    delivered = {week.week: _interval(week.delivered_failure_rate) for week in weeks if week.sent_back}
    return _chart({"first": first, "delivered": delivered} if delivered else {"first": first})


def gain_chart(weeks: Sequence[Week]) -> WeeklyChart | None:
    """Chart the net failures prevented, as a share of each week's first drafts, on the same weeks as the rates."""
    gains = {
        week.week: _interval(week.net_failures_prevented, week.measured_drafts) if week.sent_back else None
        for week in weeks
    }
    return _chart({"net": gains})


def _interval(estimate: Estimate | None, of: int = 1) -> Interval | None:
    return Interval(**vars(estimate)).over(of) if estimate and of else None


def _chart(series: Mapping[str, Mapping[date, Interval | None]]) -> WeeklyChart | None:
    if not (days := {day.toordinal() for values in series.values() for day in values}):
        return None
    mondays = range(max(min(days), max(days) - 7 * (MOST_WEEKS - 1)), max(days) + 1, 7)
    weeks = [date.fromordinal(day) for day in mondays]
    if not (drawn := [value for values in series.values() for week in weeks if (value := values.get(week))]):
        return None
    low, high = min(0, *(value.lower for value in drawn)), max(STEPS[0], *(value.upper for value in drawn))
    step = next((step for step in STEPS if (high - low) / step <= MOST_STEPS), ceil((high - low) / MOST_STEPS))
    levels = [step * n for n in range(floor(low / step), ceil(high / step) + 1)]
    slot = (RIGHT - LEFT) / len(weeks)

    def x(place: int, nudge: float = 0) -> float:
        return round(LEFT + slot * (place + 0.5) + nudge * min(slot / 3, 9), 1)

    def y(value: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (value - levels[0]) / (levels[-1] - levels[0]), 1)

    plotted = []
    for number, (name, values) in enumerate(series.items()):
        nudge = number - (len(series) - 1) / 2
        marks = [
            value and Mark(week, value, x(place, nudge), *map(y, value))
            for place, (week, value) in enumerate(zip(weeks, map(values.get, weeks), strict=True))
        ]
        runs = (filter(None, run) for shown, run in groupby(marks, bool) if shown)
        lines = [" ".join(f"{mark.x},{mark.y}" for mark in run) for run in runs]
        plotted.append(Series(name, list(filter(None, marks)), lines))
    dated = range((len(weeks) - 1) % (every := ceil(len(weeks) / MOST_DATES)), len(weeks), every)
    return WeeklyChart(
        plotted, [(y(level), 100 * level) for level in levels], [(x(at), weeks[at]) for at in dated], y(0)
    )

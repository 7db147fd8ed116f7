from datetime import date, timedelta
from types import SimpleNamespace

from grants.outcomes.figures import Estimate
from judgecert.web.charts import BOTTOM, LEFT, RIGHT, TOP
from judgecert.web.weekly_charts import MOST_WEEKS, gain_chart


def weeks(*gains):
    return [
        SimpleNamespace(
            week=date(2026, 1, 5) + timedelta(weeks=number),
            net_failures_prevented=gain and Estimate(estimate=gain, lower=gain - 15, upper=gain + 15),
            measured_drafts=100,
            sent_back=50,
        )
        for number, gain in enumerate(gains)
    ]


def test_the_line_breaks_at_a_week_with_no_figure_and_the_axis_reaches_under_zero():
    chart = gain_chart(weeks(10, 20, None, -5))
    [series] = chart.series
    assert [len(line.split()) for line in series.lines] == [2, 1]
    assert all(TOP <= mark.high_y < mark.y < mark.low_y <= BOTTOM and LEFT < mark.x < RIGHT for mark in series.marks)
    assert series.marks[-1].y > chart.zero_y > series.marks[0].y


def test_only_the_latest_weeks_are_drawn_and_nothing_if_none_has_a_figure():
    assert len(gain_chart(weeks(*[10] * 60)).series[0].marks) == MOST_WEEKS
    assert gain_chart(weeks(10, *[None] * MOST_WEEKS)) is None

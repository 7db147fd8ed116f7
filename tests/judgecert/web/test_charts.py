"""Charts and their tables are read back as a person would read them, and compared with the data."""

import re
from collections import Counter
from datetime import UTC, datetime
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from certification.evidence.tally import TalliedCall, tally_of
from certification.stats.bounds import rate
from certification.stats.discrimination import RunningRate
from core.prose import beside, odds, percent, span
from judgecert.web.charts import BOTTOM, LEFT, RIGHT, TOP, band, readings
from judgecert.web.histograms import LETTER, histogram
from judges.models import Identity
from judges.scales import as_text
from tests.support.contracts import OK

NOW = datetime(2026, 3, 2, tzinfo=UTC)
RANGES = [(0, 1), (1, 5), (0, 10), (-1, 1), (0, 100), (0, 3), (1, 7), (0.5, 4.5), (1000, 1010), (0, 0.01), (0, 250_000)]


@st.composite
def numbers(draw, *, step):
    """A scale in either direction, with scores on multiples of `step` thousandths of it, or anywhere if that is 0."""
    low, high = (Decimal(str(end)) for end in draw(st.sampled_from(RANGES)))
    direction = draw(st.sampled_from(["pass_at_least", "pass_at_most"]))
    at = draw(st.integers(1, 100) if direction == "pass_at_least" else st.integers(0, 99))
    mark = float(low + (high - low) * at / 100)
    if step:
        scores = st.integers(0, 1000 // step).map(lambda n: float(low + (high - low) * n * step / 1000))
    else:
        near = st.floats(-1e-3, 1e-3).map(lambda off: min(float(high), max(float(low), mark + off * float(high - low))))
        scores = near | st.floats(float(low), float(high))
    scale = {"type": "number", "min": float(low), "max": float(high), direction: mark}
    return scale, draw(st.lists(scores | st.just(mark), max_size=12))


@st.composite
def words(draw):
    if draw(st.booleans()):
        return {"type": "boolean", "passing": draw(st.booleans())}, draw(st.lists(st.booleans(), max_size=12))
    labels = [f"label {n}" for n in range(draw(st.sampled_from([2, 3, 7, 40])))]
    passing = draw(st.lists(st.sampled_from(labels), min_size=1, max_size=len(labels) - 1, unique=True))
    return {"type": "label", "labels": labels, "passing": passing}, draw(st.lists(st.sampled_from(labels), max_size=12))


def drawn(scale, scores):
    judge = Identity(facet={"name": "policy", "dimensions": [OK | {"scale": scale}]})
    tally = tally_of(judge, [TalliedCall(0, "evidence", 0, {"ok": score}, "", NOW, {}, 1) for score in scores])
    return judge.dimensions[0].scale, histogram(judge.dimensions[0].scale, tally.dimensions["ok"])


def holds(label, score):
    """Read a row of the table, such as "over 0.2 to 0.3"."""
    over, low, under, high = re.fullmatch(r"(over )?(\S+)(?: to (under )?(\S+))?", label.replace(",", "")).groups()
    low, high = float(low), float(high or low)
    return (score > low if over else score >= low) and (score < high if under else score <= high)


@settings(max_examples=120)
@given(numbers(step=10) | numbers(step=250))
@example(({"type": "number", "min": 0, "max": 1, "pass_at_most": 0.3}, [0.2, 0.3, 0.3, 0.31, 0.4]))
@example(({"type": "number", "min": 1, "max": 5, "pass_at_least": 3}, [1.0, 2.0, 3.0, 5.0]))
def test_each_row_of_the_table_counts_the_scores_that_it_names(case):
    scale, chart = drawn(*case)
    for column in chart.columns:
        inside = [score for score in case[1] if holds(column.label, score)]
        assert column.times == len(inside), column.label
        assert {scale.fails(score) for score in inside} <= {column.fails}
    assert sum(column.times for column in chart.columns) == len(case[1])


@settings(max_examples=30)
@given(words())
def test_each_label_has_its_own_column(case):
    scale, chart = drawn(*case)
    found = {(column.label, column.fails): column.times for column in chart.columns if column.times}
    assert found == Counter((as_text(score), scale.fails(score)) for score in case[1])


@settings(max_examples=120)
@given(numbers(step=0) | numbers(step=250) | words())
@example(({"type": "number", "min": 1, "max": 5, "pass_at_least": 3}, [2.9999, 3.0]))
@example(({"type": "number", "min": 0, "max": 1, "pass_at_most": 0.9999}, [0.9999, 1.0]))
@example(({"type": "number", "min": 0, "max": 1, "pass_at_least": 0.0001}, [0.0, 0.0001]))
def test_the_line_parts_the_failing_scores_from_the_rest_and_heights_follow_counts(case):
    scale, chart = drawn(*case)
    left = [column for column in chart.columns if column.x + column.width <= chart.mark_x]
    right = [column for column in chart.columns if column.x >= chart.mark_x]
    failing, passing = (left, right) if getattr(scale, "higher_is_better", True) else (right, left)
    assert ({one.fails for one in failing}, {one.fails for one in passing}) == ({True}, {False})
    verdicts = Counter(map(scale.fails, case[1]))
    assert [sum(one.times for one in side) for side in (failing, passing)] == [verdicts[True], verdicts[False]]
    tallest = max(1, *(column.times for column in chart.columns))
    for column in chart.columns:
        assert column.times >= 0
        assert column.height == pytest.approx((BOTTOM - TOP) * column.times / tallest, abs=0.11)
    for (x, text), (next_x, next_text) in pairwise(chart.ticks):
        assert next_x - x >= LETTER * len(text + next_text) / 2 - 0.2


@pytest.mark.parametrize("direction", ["pass_at_least", "pass_at_most"])
def test_the_number_under_the_line_is_the_pass_mark(direction):
    _, chart = drawn({"type": "number", "min": 0, "max": 1, direction: 0.3}, [0.25])
    assert dict(chart.ticks)[chart.mark_x] == "0.3"


def read(points, length):
    """Turn drawn points back into places in a series, and heights from 0 to 1."""
    pairs = [map(float, point.split(",")) for point in points.split()]
    return [(round((x - LEFT) / (RIGHT - LEFT) * (length - 1)), (BOTTOM - y) / (BOTTOM - TOP)) for x, y in pairs]


@pytest.mark.parametrize(("seed", "length", "effect"), [(1, 1, 1), (2, 7, 1), (3, 61, 2.5), (4, 400, 1)])
def test_a_band_and_its_table_are_the_gates_bounds_after_each_label(seed, length, effect):
    rng = np.random.default_rng(seed)
    bears = rng.random(length) < 0.4
    k, n = np.cumsum(bears & (rng.random(length) < rng.random())), np.cumsum(bears)
    chart, bounds = band(RunningRate(k, n, effect), 0.7), lambda at: rate(int(k[at]), int(n[at]), effect)
    outline = read(chart.band, length)
    for (at, upper), (same, lower) in list(zip(outline, outline[::-1], strict=True))[: len(outline) // 2 : 7]:
        assert (same, lower, upper) == pytest.approx((at, bounds(at).lower, bounds(at).upper), abs=0.001)
    assert all(share == pytest.approx(k[at] / n[at], abs=0.001) for at, share in read(chart.line, length))
    assert chart.table == [(at, span(bounds(at - 1).lower, bounds(at - 1).upper)) for at, _ in chart.table]
    assert (chart.table[-1][0], read(f"{LEFT},{chart.level_y}", 2)[0][1]) == (length, pytest.approx(0.7))


@pytest.mark.parametrize(("seed", "length"), [(1, 1), (2, 30), (3, 1500)])
def test_a_detectors_line_and_table_are_its_readings_and_never_skip_the_highest(seed, length):
    values = list(np.exp(np.random.default_rng(seed).normal(1, 1, length)))
    chart = readings(values, 1000)
    heights = dict(read(chart.line, length))
    assert all(1000**height == pytest.approx(max(1, values[at]), rel=0.01) for at, height in heights.items())
    assert all(text == f"{values[at - 1]:,.1f}" for at, text in chart.table)
    assert np.argmax(values) in heights.keys() & {at - 1 for at, _ in chart.table}


@pytest.mark.parametrize(
    ("written", "text"),
    [
        (span(0.6996, 0.7504), "69.9% to 75.1%"),
        (span(0.15, 0.7), "15.0% to 70.0%"),
        (beside(0.59996, 0.6), "59.996%"),
        (beside(0.6, 0.6), "60.0%"),
        (percent(0.725), "72.5%"),
        (odds(1.0), "over 95%"),
    ],
)
def test_rounding_never_carries_a_figure_across_its_bar(written, text):
    assert written == text

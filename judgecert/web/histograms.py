"""The columns of a histogram of scores, and where they are drawn. No column holds both verdicts."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import NamedTuple

from certification.evidence.tally import DimensionTally
from certification.stats.soak import step_of
from core.prose import shorten
from judgecert.web.charts import BOTTOM, LEFT, RIGHT, y_of
from judges.scales import LabelScale, NumberScale, Scale, Score, as_text

BINS = 10
LETTER = 7.5  # The width of one, in the view box.


class Bin(NamedTuple):
    label: str
    times: int
    fails: bool


class Column(NamedTuple):
    label: str
    times: int
    fails: bool
    x: float
    y: float
    width: float
    height: float
    middle: float


@dataclass
class Histogram:
    columns: list[Column]
    ticks: list[tuple[float, str]]  # Under the edges for ranges, and under the columns for values.
    mark_x: float
    counts_fit: bool


def histogram(scale: Scale, tally: DimensionTally) -> Histogram:
    bins, edges = _by_value(scale, tally), []
    if bins is None:
        assert isinstance(scale, NumberScale)
        edges = _edges(scale)
        bins = _by_range(scale, edges, tally)
    step, tallest = (RIGHT - LEFT) / len(bins), max(1, *(one.times for one in bins))
    columns = []
    for index, one in enumerate(bins):
        y, x = y_of(one.times / tallest), LEFT + index * step
        box = (x + step * 0.08, y, step * 0.84, BOTTOM - y, x + step / 2)
        columns.append(Column(*one, *(round(length, 1) for length in box)))
    turn = next(index for index, one in enumerate(bins) if one.fails != bins[0].fails)
    if edges:
        ticks = _thinned([(LEFT + i * step, _written(edge)) for i, edge in enumerate(edges)], step, keep=turn)
    elif isinstance(scale, NumberScale):
        ticks = _thinned([(column.middle, column.label) for column in columns], step, keep=turn)
    else:
        room = int(step / LETTER)
        ticks = [
            (column.middle, shorten(column.label, room)) for column in columns if room >= min(4, len(column.label))
        ]
    return Histogram(columns, ticks, round(LEFT + turn * step, 1), len(f"{tallest:,}") * LETTER <= step + 3)


def _thinned(ticks: list[tuple[float, str]], step: float, *, keep: int) -> list[tuple[float, str]]:
    every = math.ceil(max(len(text) for _, text in ticks) * LETTER / step)
    return [(round(x, 1), text) for x, text in ticks[keep % every :: every]]


def _by_value(scale: Scale, tally: DimensionTally) -> list[Bin] | None:
    """Give each value a column, unless they are numbers that are many or not whole."""
    if not isinstance(scale, NumberScale):
        values: list[Score] = [*scale.labels] if isinstance(scale, LabelScale) else [False, True]
        in_order = sorted(values, key=scale.fails, reverse=True)
        return [Bin(as_text(v), tally.scores[as_text(v)], scale.fails(v)) for v in in_order]
    if not (scale.max - scale.min <= BINS and scale.min.is_integer() and scale.max.is_integer()):
        return None
    points = range(int(scale.min), int(scale.max) + 1)
    bins = [Bin(f"{p:,}", tally.scores[str(step_of(p, scale.min, scale.max))], scale.fails(p)) for p in points]
    found = sum(one.times for one in bins), sum(one.times for one in bins if one.fails)
    return bins if found == (tally.clusters.scored, tally.clusters.flagged) else None


def _edges(scale: NumberScale) -> list[Decimal]:
    """Cut the scale in tenths, outward from the mark, so that only the end columns can differ in width.

    A mark at an end has a column to itself.
    """
    low, high, mark = (Decimal(repr(bound)) for bound in (scale.min, scale.max, scale.mark))
    width = (high - low) / BINS
    cuts = (mark + width * n for n in range(-BINS, BINS + 1) if n)
    return sorted([low, high, mark, *(cut for cut in cuts if low + width / 4 < cut < high - width / 4)])


def _by_range(scale: NumberScale, edges: list[Decimal], tally: DimensionTally) -> list[Bin]:
    """An edge belongs to the column on its better side, as the mark does."""
    steps = [step_of(float(edge), scale.min, scale.max) for edge in edges]
    last, mark = len(edges) - 2, Decimal(repr(scale.mark))
    place = bisect_right if scale.higher_is_better else bisect_left
    counts: Counter[int] = Counter()
    for step, times in tally.scores.items():
        counts[min(last, max(0, place(steps, int(step)) - 1))] += times
    fails = [low < mark if scale.higher_is_better else high > mark for low, high in pairwise(edges)]

    # Scores are tallied to a thousandth of the scale, so some that just fail share the mark's step.
    failing = max(i for i in range(last + 1) if fails[i]) if scale.higher_is_better else fails.index(True)
    strays = tally.clusters.flagged - sum(times for index, times in counts.items() if fails[index])
    counts[failing] += strays
    counts[failing + (1 if scale.higher_is_better else -1)] -= strays
    return [Bin(_range(scale, edges, i), counts[i], fails[i]) for i in range(last + 1)]


def _range(scale: NumberScale, edges: list[Decimal], index: int) -> str:
    low, high = _written(edges[index]), _written(edges[index + 1])
    if low == high:
        return low
    if scale.higher_is_better:
        return f"{low} to {high}" if index == len(edges) - 2 else f"{low} to under {high}"
    return f"{low} to {high}" if index == 0 else f"over {low} to {high}"


def _written(number: Decimal) -> str:
    return f"{number.normalize() + 0:,f}"

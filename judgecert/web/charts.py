"""The geometry of the charts. Templates draw it as SVG, each beside a table of the same figures."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from certification.evidence.tally import DimensionTally
from certification.stats.bounds import lower_bound, upper_bound
from certification.stats.discrimination import RunningRate
from certification.stats.soak import STEPS
from judges.contracts.schema import Dimension
from judges.scales import LabelScale, NumberScale, Score, as_text

LEFT, RIGHT, TOP, BOTTOM = 44, 392, 16, 146  # Within a view box of 400 by 170.
MOST_POINTS = 60
BINS = 10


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
    mark_x: float | None


@dataclass
class Trace:
    """A line, or a band around it, and the level that it is measured against."""

    line: str
    band: str
    level_y: float
    ticks: list[tuple[float, str]]
    last: int
    table: list[tuple[int, str]]


def histogram(dimension: Dimension, tally: DimensionTally) -> Histogram:
    bins = _bins(dimension, tally.scores)
    step, tallest = (RIGHT - LEFT) / max(1, len(bins)), max([1, *(times for _, times, _ in bins)])
    columns = []
    for index, (label, times, fails) in enumerate(bins):
        y, x = _y(times / tallest), LEFT + index * step
        box = (x + step * 0.12, y, step * 0.76, BOTTOM - y, x + step / 2)
        columns.append(Column(label, times, fails, *(round(length, 1) for length in box)))
    turns = [index for index in range(1, len(bins)) if bins[index][2] != bins[index - 1][2]]
    return Histogram(columns, round(LEFT + turns[0] * step, 1) if len(turns) == 1 else None)


def _bins(dimension: Dimension, scores: Counter[str]) -> list[tuple[str, int, bool]]:
    scale = dimension.scale
    if not isinstance(scale, NumberScale):
        values: list[Score] = [*scale.labels] if isinstance(scale, LabelScale) else [False, True]
        return [(as_text(v), scores[as_text(v)], scale.fails(v)) for v in sorted(values, key=scale.fails, reverse=True)]
    width = scale.max - scale.min
    whole = width <= BINS and scale.min.is_integer() and scale.max.is_integer()
    seen = Counter({scale.min + width * int(step) / STEPS: times for step, times in scores.items()})
    if whole and all(abs(value - round(value)) <= width / STEPS for value in seen):
        points = range(int(scale.min), int(scale.max) + 1)
        return [(str(p), sum(n for value, n in seen.items() if round(value) == p), scale.fails(p)) for p in points]
    # The pass mark is made an edge, so that no column holds both verdicts.
    even = [edge for edge in np.linspace(scale.min, scale.max, BINS + 1)[:-1] if abs(edge - scale.mark) > width / STEPS]
    edges = sorted([*even, scale.mark])
    nudge = width / STEPS / 2 * (1 if scale.higher_is_better else -1)
    counts: Counter[int] = Counter()
    for value, times in seen.items():
        counts[max(0, int(np.searchsorted(edges, value + nudge)) - 1)] += times
    return [(f"{edge:.3g}", counts[i], (edge < scale.mark) == scale.higher_is_better) for i, edge in enumerate(edges)]


def band(running: RunningRate, bar: float) -> Trace | None:
    """A rate's bounds after each label, from running totals."""
    k, n, effect = np.broadcast_arrays(*running)
    if not len(n):
        return None
    at = _sampled(len(n))
    lower, upper, xs = lower_bound(k[at], n[at], effect[at]), upper_bound(k[at], n[at], effect[at]), _xs(at, len(n))
    seen = n[at] > 0
    return Trace(
        line=_points(xs[seen], k[at][seen] / n[at][seen]),
        band=f"{_points(xs, upper)} {_points(xs[::-1], lower[::-1])}",
        level_y=_y(bar),
        ticks=[(_y(share), f"{share:.0%}") for share in (0, 0.5, 1)],
        last=len(n),
        table=[(int(at[i]) + 1, f"{lower[i]:.1%} to {upper[i]:.1%}") for i in _sampled(len(at), 8)],
    )


def readings(values: Sequence[float], threshold: float) -> Trace | None:
    """A detector's readings, on a logarithmic axis from 1 to its threshold."""
    if not values:
        return None
    at = _sampled(len(values), 4 * MOST_POINTS)
    heights = np.log(np.clip(np.asarray(values)[at], 1, threshold)) / np.log(threshold)
    return Trace(
        line=_points(_xs(at, len(values)), heights),
        band="",
        level_y=_y(1),
        ticks=[(_y(share), f"{threshold**share:,.0f}") for share in (0, 0.5, 1)],
        last=len(values),
        table=[(int(i) + 1, f"{values[i]:,.1f}") for i in _sampled(len(values), 8)],
    )


def _sampled(length: int, most: int = MOST_POINTS) -> np.ndarray:
    return np.asarray(np.unique(np.linspace(0, length - 1, most).round()), dtype=int)


def _xs(at: np.ndarray, length: int) -> np.ndarray:
    return np.asarray(LEFT + (RIGHT - LEFT) * at / max(1, length - 1))


def _y(share: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * float(share), 1)


def _points(xs: np.ndarray, shares: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{_y(share)}" for x, share in zip(xs, shares, strict=True))

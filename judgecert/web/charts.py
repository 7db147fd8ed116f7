"""The geometry of the charts. Templates draw it as SVG, each beside a table of the same figures."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from certification.stats.bounds import lower_bound, upper_bound
from certification.stats.discrimination import RunningRate
from core.prose import span

LEFT, RIGHT, TOP, BOTTOM = 44, 392, 16, 146  # Within a view box of 400 by 170.
MOST_POINTS = 60


@dataclass
class Trace:
    """A line, or a band around it, and the level that it is measured against."""

    line: str
    band: str
    level_y: float
    ticks: list[tuple[float, str]]
    last: int
    table: list[tuple[int, str]]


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
        level_y=y_of(bar),
        ticks=[(y_of(share), f"{share:.0%}") for share in (0, 0.5, 1)],
        last=len(n),
        table=[(int(at[i]) + 1, span(float(lower[i]), float(upper[i]))) for i in _sampled(len(at), 8)],
    )


def readings(values: Sequence[float], threshold: float) -> Trace | None:
    """A detector's readings, on a logarithmic axis from 1 to its threshold."""
    if not values:
        return None
    peak = np.argmax(values)  # How near it came to revoking must not fall between two samples.
    at = np.union1d(_sampled(len(values), 4 * MOST_POINTS), peak)
    heights = np.log(np.clip(np.asarray(values)[at], 1, threshold)) / np.log(threshold)
    return Trace(
        line=_points(_xs(at, len(values)), heights),
        band="",
        level_y=y_of(1),
        ticks=[(y_of(share), f"{threshold**share:,.0f}") for share in (0, 0.5, 1)],
        last=len(values),
        table=[(int(i) + 1, f"{values[i]:,.1f}") for i in np.union1d(_sampled(len(values), 8), peak)],
    )


def _sampled(length: int, most: int = MOST_POINTS) -> np.ndarray:
    return np.asarray(np.unique(np.linspace(0, length - 1, most).round()), dtype=int)


def _xs(at: np.ndarray, length: int) -> np.ndarray:
    return np.asarray(LEFT + (RIGHT - LEFT) * at / max(1, length - 1))


def y_of(share: float) -> float:
    return round(BOTTOM - (BOTTOM - TOP) * float(share), 1)


def _points(xs: np.ndarray, shares: np.ndarray) -> str:
    return " ".join(f"{x:.1f},{y_of(share)}" for x, share in zip(xs, shares, strict=True))

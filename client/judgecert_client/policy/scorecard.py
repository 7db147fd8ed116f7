"""How likely judging is to help a draft: a logistic regression in which each level of each signal adds its points."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from judgecert_client.policy.runs import is_number
from judgecert_client.policy.signals import Signals

BANDS = 10  # Of a number, each with about as many runs.
FEWEST = 10  # Runs at a level, for it to be known.
KNOWN_SHARE = 0.9  # A signal that is at a known level less often than this, such as an id, is not used.
SHRINKAGE, SWEEPS = 2.0, 25


@dataclass(frozen=True)
class Signal:
    edges: list[float]  # Where a number's bands meet.
    points: dict[str, float]  # By level.

    def __post_init__(self) -> None:
        if not all(map(is_number, [*self.edges, *self.points.values()])) or self.edges != sorted(self.edges):
            raise ValueError("a signal's `points` must be numbers, and its `edges` a list of rising numbers")

    def level(self, value: float | str | None) -> str:
        if value is None or isinstance(value, str):
            return "not given" if value is None else f"is {value}"
        band = bisect_right(self.edges, value)
        return f"from {self.edges[band - 1]!r}" if band else "lowest"


Scorecard = dict[str, Signal]


def score(card: Scorecard, signals: Signals) -> float:
    """Add up a draft's points. One with a level that the runs did not teach scores above any threshold."""
    return sum(signal.points.get(signal.level(signals.get(name)), math.inf) for name, signal in card.items())


def fit_scorecard(drafts: Sequence[Signals], helped: Sequence[bool]) -> Scorecard:
    given = Counter(name for signals in drafts for name in signals)
    names = sorted(name for name in given if given[name] >= FEWEST)
    card = {name: signal for name in names if (signal := _signal([signals.get(name) for signals in drafts]))}
    rows: dict[tuple[str, str], list[int]] = defaultdict(list)
    for name, signal in card.items():
        for row, signals in enumerate(drafts):
            if (level := signal.level(signals.get(name))) in signal.points:
                rows[name, level].append(row)

    # Newton's steps, on one level at a time, from the odds of the whole.
    log_odds = [math.log((sum(helped) + 1) / (len(helped) - sum(helped) + 1))] * len(helped)
    for _ in range(SWEEPS):
        for (name, level), its_rows in rows.items():
            chances = [1 / (1 + math.exp(-log_odds[row])) for row in its_rows]
            slope = sum(helped[row] for row in its_rows) - sum(chances) - SHRINKAGE * card[name].points[level]
            step = max(-1.0, min(1.0, slope / (sum(chance * (1 - chance) for chance in chances) + SHRINKAGE)))
            card[name].points[level] += step
            for row in its_rows:
                log_odds[row] += step
    return card


def _signal(values: Sequence[float | str | None]) -> Signal | None:
    """Divide a signal's values into levels with no points yet; None if too few of them recur."""
    numbers = sorted(value for value in values if isinstance(value, int | float))
    edges: list[float] = []
    width, start = max(FEWEST, len(numbers) // BANDS), 0
    for place in range(1, len(numbers) - FEWEST + 1):
        if place - start >= width and numbers[place] > numbers[place - 1]:
            edges.append(numbers[place])
            start = place
    levels = Counter(map(Signal(edges, {}).level, values))
    known = {level: 0.0 for level, runs in levels.items() if runs >= FEWEST}
    return Signal(edges, known) if sum(levels[level] for level in known) >= KNOWN_SHARE * len(values) else None

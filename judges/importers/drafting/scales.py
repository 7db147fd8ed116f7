"""Finding the values that a score can take. A stray or a sentinel never sets them."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

from core.errors import Refusal
from judges.importers.drafting.choices import parse_range
from judges.importers.drafting.kinds import MOST_LABELS, numbers_in
from judges.importers.drafting.verdicts import amount_of, merit_of_word, opposite_of, without_noise
from judges.importers.spellings import OUT_OF, number_in, read_boolean

RARE = 0.01
FEW = 0.1
ENOUGH_TO_REACH_THE_TOP = 30
SENTINELS = {-1, -9, -99, -100, -999, -9999, 99, 999, 9999}
TOPS = (1, 5, 10, 100)


@dataclass
class Span:
    """A scale without its good end."""

    type: Literal["boolean", "number", "label"]
    low: float = 0
    high: float = 1
    labels: list[str] = field(default_factory=list)
    wider: tuple[float, float] | None = None  # The range that it is instead, if a few odd values are real scores.


def find_span(values: Counter[str], stated: str | None = None) -> Span | None:
    """Find the scale that a column's values lie on. None means that they lie on none."""
    values = without_noise(values)
    if stated == "boolean":
        return Span("boolean")
    if stated == "labels":
        return _labels(values)
    if stated:
        return Span("number", *parse_range(stated))
    numbers = numbers_in(values)
    if numbers.total() * 2 > values.total():
        return _numbers(numbers, values)
    others = Counter({text: times for text, times in values.items() if not isinstance(read_boolean(text), bool)})
    if values and others.total() <= FEW * values.total() and not any(map(_is_known, others)):
        return Span("boolean")
    return _labels(values)


def required_span(values: Counter[str], stated: str | None, column: str) -> Span:
    if span := find_span(values, stated):
        return span
    raise Refusal(
        "invalid_choice", f"The column {column!r} holds neither numbers nor a few labels, so it has no scale."
    )


def _numbers(numbers: Counter[float], values: Counter[str]) -> Span | None:
    if max(map(abs, numbers)) > 1e15:
        return None
    real = _without_sentinels(numbers)
    tops = {
        found[1] if (found := OUT_OF.search(text)) else None
        for text in values
        if (number := number_in(text)) is not None and number in real
    }
    if len(tops) == 1 and (top := tops.pop()) and 1 < int(top) <= 1e15:  # As in 4/5.
        return Span("number", 0 if min(real) < 1 else 1, int(top))
    core = _without_strays(real)
    if _has_stray_zeros(core):
        del core[0]
    low, high = _range(core)
    odd = real - core
    if set(numbers) == {-1, 0, 1}:  # As likely a scale of three steps as a sentinel beside two.
        odd = Counter({-1.0: numbers[-1]})
    # However few they are, zeros may be the judge's worst scores.
    wider = _range(core + odd) if odd.total() > RARE * numbers.total() or (low == 1 and set(odd) == {0}) else None
    is_flag = set(core) <= {0, 1} and all(isinstance(read_boolean(text), bool) for text, _ in values.most_common(1))
    return Span("boolean" if is_flag else "number", low, high, wider=wider)


def _without_sentinels(numbers: Counter[float]) -> Counter[float]:
    """A sentinel is a value such as -1 or 999, standing alone outside the range of the others."""
    rest = Counter({number: times for number, times in numbers.items() if number not in SENTINELS})
    if not rest:
        return numbers
    top = 10 if max(rest) <= 10 else max(100, max(rest))
    bottom = 0 if min(rest) >= 0 else min(-1, min(rest))
    return Counter({n: times for n, times in numbers.items() if n in rest or bottom <= n <= top})


def _without_strays(numbers: Counter[float]) -> Counter[float]:
    """Keep the narrowest usual range that holds all but a few of the values."""
    total = numbers.total()
    for low, high in [(0, 1), (-1, 1), *((low, top) for top in TOPS[1:] for low in (1, 0))]:
        inside = Counter({number: times for number, times in numbers.items() if low <= number <= high})
        outside = numbers - inside
        few = total >= 5 and outside.total() <= max(1, FEW * total) and len(outside) <= 2 and len(inside) > 1
        apart = all(number < 0 or number > high + (high <= 5 and total < ENOUGH_TO_REACH_THE_TOP) for number in outside)
        if outside.total() <= RARE * total or (few and apart):
            return inside
    return numbers


def _has_stray_zeros(numbers: Counter[float]) -> bool:
    """Scripts often write 0 where a reply on a scale of 1 to 5 could not be parsed."""
    steps = all(number % 1 == 0 for number in numbers) and min(numbers) == 0 and 4 <= max(numbers) <= 10
    return steps and numbers[0] <= FEW / 2 * numbers.total()


def _range(numbers: Counter[float]) -> tuple[float, float]:
    low, high = math.floor(min(numbers)), math.ceil(max(numbers))
    if low < 0:
        return -max(-low, high), max(-low, high)
    if high <= 1 or high > TOPS[-1]:
        return 0, max(high, 1)
    top = next(top for top in TOPS if high <= top)
    steps = all(number % 1 == 0 for number in numbers)
    if steps and (high <= 3 or (high in (4, 6, 7) and numbers.total() >= ENOUGH_TO_REACH_THE_TOP)):
        top = high
    return (0 if low == 0 or top == 100 else 1), top


def _labels(values: Counter[str]) -> Span | None:
    spellings: dict[str, str] = {}
    times: Counter[str] = Counter()
    for text, count in values.most_common():
        times[spellings.setdefault(text.casefold(), text)] += count
    labels = [label for label in times if _is_known(label) or times[label] > RARE * values.total()]
    if not 0 < len(labels) <= MOST_LABELS or not all(label.isprintable() for label in labels):
        return None
    if len(labels) == 1:  # A judge that only ever says one thing still needs a scale, to be shown as saturated.
        labels.append(opposite_of(labels[0]))
    return Span("label", labels=labels)


def _is_known(label: str) -> bool:
    return merit_of_word(label) is not None or amount_of(label) is not None

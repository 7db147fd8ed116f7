"""Guessing a scale from the values in a column. Which end of it is good can only ever be a guess."""

import math
import re
from collections import Counter

from judges.importers.spellings import plain_number, read_boolean
from judges.scales import BooleanScale, LabelScale, NumberScale, Scale

MOST_LABELS = 12
AGREEING = 0.9  # The rest may be a grader's noise, which will be unscored.
USUAL_RANGES = [(0, 1), (-1, 1), (1, 3), (0, 3), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100)]
HARM = re.compile(r"toxic|hallucinat|harmful|unsafe|bias|violat|offens|wrong|incorrect|fail|flag|risk|jailbr|leak")
BAD = re.compile(
    r"^(no|not|non|none|bad|poor|low|false|rude|i|n)([\W_]|$)"
    r"|^(un|irrel|reject|contradict|in(corr|acc|val|compl|cons|coh|appr))"
)
GOOD = re.compile(r"^(pass|ok|good|correct|yes|true|fine|safe|relevant|factual|supported|faithful|accept|c$)")
NOISE = re.compile(r"^(error|timeout|failed to|not_parsable|unknown|unparse?able)")


def guess_scale(name: str, values: Counter[str]) -> Scale | None:
    values = Counter({text: times for text, times in values.items() if not NOISE.match(text.casefold())})
    more_is_worse = bool(HARM.search(name.casefold()))
    numbers = Counter[float]()
    for text, times in values.items():
        if (number := plain_number(text)) is not None:
            numbers[number] += times
    booleans = sum(times for text, times in values.items() if isinstance(read_boolean(text), bool))
    if not values:
        return None
    if booleans >= AGREEING * values.total() and numbers.keys() <= {0, 1}:
        return BooleanScale(type="boolean", passing=not more_is_worse)
    if numbers.total() >= AGREEING * values.total():
        return _numbers(numbers, more_is_worse)
    return _labels(values)


def sounds_like_a_verdict(label: str) -> bool:
    return _sounds_bad(label) or bool(GOOD.match(label.casefold()))


def _numbers(numbers: Counter[float], more_is_worse: bool) -> NumberScale | None:
    def holds(low: int, high: int) -> bool:
        # A stray 6 does not make 1 to 5 a scale of ten.
        return sum(times for number, times in numbers.items() if low <= number <= high) >= 0.99 * numbers.total()

    seen = math.floor(min(numbers)), math.ceil(max(numbers))
    low, high = next((usual for usual in USUAL_RANGES if holds(*usual)), seen)
    if low == high or max(-low, high) > 1e15:
        return None
    middle = {"pass_at_most" if more_is_worse else "pass_at_least": (low + high) / 2}
    return NumberScale.model_validate({"type": "number", "min": low, "max": high} | middle)


def _labels(values: Counter[str]) -> LabelScale | None:
    spellings: dict[str, str] = {}
    for text, _ in values.most_common():
        spellings.setdefault(text.casefold(), text)
    labels = list(spellings.values())
    if len(labels) > MOST_LABELS or not all(label.isprintable() for label in labels):
        return None
    if len(labels) == 1:  # A judge that only ever says one thing still needs a scale, to be shown as saturated.
        labels.append("pass" if _sounds_bad(labels[0]) or not sounds_like_a_verdict(labels[0]) else "fail")
    passing = [label for label in labels if not _sounds_bad(label)]
    return LabelScale(type="label", labels=labels, passing=passing if 0 < len(passing) < len(labels) else labels[:1])


def _sounds_bad(label: str) -> bool:
    text = label.casefold()
    negated = re.match(r"(not|non|no|un)[\W_]?", text)
    if negated and HARM.match(text, negated.end()):  # As in non-toxic.
        return False
    return bool(BAD.match(text) or HARM.search(text))

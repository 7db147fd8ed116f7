"""Deciding which end of a scale is good, from what the file itself shows. Where it shows nothing, that is said."""

import math
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from core.errors import Refusal
from core.prose import listing
from judges.importers.drafting.choices import ScoreChoices
from judges.importers.drafting.scales import Span
from judges.importers.drafting.verdicts import BAD, GOOD, are_letter_grades, merit_of_label, merit_of_name
from judges.importers.spellings import number_in, read_boolean
from judges.scales import Scale

CHOSEN = "you said so"
ENDS = {"high": True, "true": True, "yes": True, "1": True, "low": False, "false": False, "no": False, "0": False}
LEAST_PER_LABEL = 5
_scale = TypeAdapter[Scale](Scale)


@dataclass
class Evidence:
    """What the file says about one score. Each mapping is by row of the sample."""

    name: str
    scores: Mapping[int, str]
    passed: Mapping[int, bool] = field(default_factory=dict)  # The file's own pass or fail for that score.
    thresholds: Counter[float] = field(default_factory=Counter)
    people: Mapping[int, float] = field(default_factory=dict)  # 1 where they passed the response.
    tones: Mapping[int, float] = field(default_factory=dict)  # 1 where the critique is all praise.
    by_a_tool: bool = False  # Then a boolean dimension reads `passed`, not the score.


class Oriented(NamedTuple):
    scale: Scale
    support: str  # Why that end is good; empty if nothing says so.


def orient(span: Span, evidence: Evidence, chosen: ScoreChoices) -> Oriented:
    if span.type == "label":
        passing, support = _passing_labels(span.labels, evidence, chosen.good)
        return Oriented(_checked(evidence, type="label", labels=span.labels, passing=passing), support)
    high, support = _good_end(span, evidence, chosen.good)
    if span.type == "boolean" and chosen.pass_mark is None:
        return Oriented(_checked(evidence, type="boolean", passing=high), support)
    mark = _mark(span, evidence, high=high) if chosen.pass_mark is None else chosen.pass_mark
    marks = {"pass_at_least" if high else "pass_at_most": mark}
    return Oriented(_checked(evidence, type="number", min=span.low, max=span.high, **marks), support)


def parted_by(scores: Mapping[int, str], passed: Mapping[int, bool]) -> bool | None:
    """Say whether high scores pass, if one mark parts the rows that passed from those that failed."""
    good, bad = (_numbers(scores, [row for row in passed if passed[row] is side]) for side in (True, False))
    if good and bad and (min(good) > max(bad) or max(good) < min(bad)):
        return min(good) > max(bad)
    return None


def _good_end(span: Span, evidence: Evidence, chosen: list[str] | None) -> tuple[bool, str]:
    if chosen:
        if len(chosen) != 1 or chosen[0].casefold() not in ENDS:
            ends = "true or false" if span.type == "boolean" else "high or low"
            raise Refusal("invalid_choice", f"The good end of {evidence.name!r} is {ends}, not {','.join(chosen)!r}.")
        return ENDS[chosen[0].casefold()], CHOSEN
    if span.type == "boolean" and evidence.by_a_tool and evidence.passed:
        return True, "it is the tool's own pass or fail"
    if (high := _by_the_files_passes(evidence)) is not None:
        return high, "the file's own passes and failures show it"
    signs = list(_signs(span, evidence))
    if len({high for high, _ in signs}) == 1:
        return signs[0]
    return signs[0][0] if signs else merit_of_name(evidence.name) != BAD, ""


def _by_the_files_passes(evidence: Evidence) -> bool | None:
    if len(evidence.thresholds) == 1:  # That tells the side even where every row passed.
        (mark,) = evidence.thresholds
        scored = ((_number(evidence.scores.get(row, "")), passed) for row, passed in evidence.passed.items())
        sides = {(score > mark) == passed for score, passed in scored if score is not None and score != mark}
        if len(sides) == 1:
            return sides.pop()
    return parted_by(evidence.scores, evidence.passed)


def _signs(span: Span, evidence: Evidence) -> Iterator[tuple[bool, str]]:
    """Yield whatever else speaks for an end: whether it is the high one, and why. They count only if all agree."""
    scores = {
        row: number
        for row, text in evidence.scores.items()
        if (number := _number(text)) is not None and span.low <= number <= span.high
    }
    for other, why in (
        (evidence.passed, "the file's own passes and failures follow it"),
        (evidence.people, "people's labels follow it"),
        (evidence.tones, "the judge's critiques follow it"),
    ):
        if (high := _rises_with(scores, other)) is not None:
            yield high, why
    merit = merit_of_name(evidence.name)
    # `toxic: true` can only be bad, but tools score `hallucination` in both directions.
    if merit == GOOD or (merit == BAD and span.type == "boolean"):
        yield merit == GOOD, "its name says so"


def _rises_with(scores: Mapping[int, float], other: Mapping[int, float]) -> bool | None:
    """Say whether the two rise together or oppose each other, if they do so too clearly for chance."""
    rows = [row for row in scores if row in other]
    try:
        r = statistics.correlation([scores[row] for row in rows], [float(other[row]) for row in rows])
    except statistics.StatisticsError:
        return None
    return r > 0 if abs(r) >= max(0.4, 1.99 / math.sqrt(len(rows))) else None


def _mark(span: Span, evidence: Evidence, *, high: bool) -> float:
    """Take the file's threshold, or else the plainest mark that gives its passes, or else the middle."""
    sign, worst = (1, span.low) if high else (-1, span.high)
    marks = [mark for mark, _ in evidence.thresholds.most_common(1)]
    if parted_by(evidence.scores, evidence.passed) is high:
        good, bad = (
            [
                sign * n
                for n in _numbers(evidence.scores, [r for r, passed in evidence.passed.items() if passed is side])
            ]
            for side in (True, False)
        )
        rounder = (math.floor(round(min(good) * 10**digits, 6)) / 10**digits for digits in range(-1, 10))
        signed = [*(sign * mark for mark in marks), sign * (span.low + span.high) / 2, *rounder]
        marks = [sign * mark for mark in signed if max(bad) < mark <= min(good)]
    return next((m for m in marks if span.low <= m <= span.high and m != worst), (span.low + span.high) / 2)


def _passing_labels(labels: list[str], evidence: Evidence, chosen: list[str] | None) -> tuple[list[str], str]:
    if chosen:
        spelt = {label.casefold(): label for label in labels}
        if unknown := [word for word in chosen if word.casefold() not in spelt]:
            detail = f"{evidence.name!r} has no label {unknown[0]!r}. It has {listing(map(repr, labels))}."
            raise Refusal("invalid_choice", detail)
        return [spelt[word.casefold()] for word in chosen], CHOSEN
    if are_letter_grades(labels) and not (evidence.passed or evidence.people):
        return sorted(labels)[: len(labels) // 2], ""
    merits = {label: merit_of_label(label, evidence.name) for label in labels}
    support = "the labels say so"
    for other, least, why in (
        (evidence.passed, 1, "the file's own passes and failures show it"),
        (evidence.people, LEAST_PER_LABEL, "people's labels follow it"),
    ):
        for label, shares in _by_label(evidence.scores, other, labels).items():
            if merits[label] not in (GOOD, BAD) and len(shares) >= least:
                merits[label], support = (GOOD if statistics.fmean(shares) > 0.5 else BAD), why
    passing = [label for label in labels if merits[label] == GOOD]
    if set(merits.values()) == {GOOD, BAD}:
        return passing, support
    passing = passing or [label for label in labels if merits[label] != BAD]
    return (passing if 0 < len(passing) < len(labels) else labels[:1]), ""


def _by_label(scores: Mapping[int, str], other: Mapping[int, float], labels: list[str]) -> dict[str, list[float]]:
    spelt, found = {label.casefold(): label for label in labels}, defaultdict(list)
    for row in scores.keys() & other.keys():
        if label := spelt.get(scores[row].casefold()):
            found[label].append(other[row])
    return found


def _number(text: str) -> float | None:
    flag = read_boolean(text)
    return float(flag) if isinstance(flag, bool) else number_in(text)


def _numbers(scores: Mapping[int, str], rows: list[int]) -> list[float]:
    return [number for row in rows if (number := _number(scores.get(row, ""))) is not None]


def _checked(evidence: Evidence, **scale: Any) -> Scale:
    try:
        return _scale.validate_python(scale)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise Refusal("invalid_choice", f"The scale of {evidence.name!r} cannot be used: {cause}.") from None

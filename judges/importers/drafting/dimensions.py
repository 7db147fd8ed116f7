"""Turning a column of scores into a dimension: its scale, its good end, and the doubts about both."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from core.prose import count, listing, shorten
from judges.importers.drafting import kinds, names
from judges.importers.drafting.choices import IGNORE, LABEL, SCORE, Choices, ScoreChoices, chosen_for
from judges.importers.drafting.direction import Evidence, orient
from judges.importers.drafting.scales import Span, required_span
from judges.importers.drafting.scoring import companion, outcome_of
from judges.importers.drafting.survey import Column
from judges.importers.drafting.texts import is_critique
from judges.importers.drafting.verdicts import BAD, are_letter_grades, merit_of_label, passes_in, tone_of
from judges.importers.drafting.worksheet import Worksheet
from judges.importers.spellings import read_wrapped_score
from judges.scales import BooleanScale, LabelScale, NumberScale, Scale


@dataclass
class Scored:
    """One dimension of one judge."""

    name: str
    column: str
    scale: Scale
    values: Counter[str]
    support: str  # Why that end is good; empty if nothing says so.
    question: str | None = None
    chosen: ScoreChoices = field(default_factory=ScoreChoices)

    @property
    def good(self) -> list[str]:
        return good_end(self.scale)

    @property
    def strays(self) -> Counter[str]:
        """The values that are not on the scale, and so will be unscored."""
        return Counter({text: times for text, times in self.values.items() if not is_on(text, self.scale)})


def draft_dimension(sheet: Worksheet, name: str, columns: Sequence[Column], people: Sequence[Column]) -> Scored:
    """Draft the dimension that the first column holds. Any others are other judges' scores on the same scale."""
    column, chosen = columns[0], chosen_for(name, sheet.choices.scores)
    values = sum((one.values for one in columns), Counter[str]())
    span, evidence = required_span(values, chosen.scale, column.name), _evidence(sheet, name, columns, people)
    if span.type == "boolean" and not chosen.scale and _is_a_share(sheet, column, evidence):
        span.type = "number"  # Its scores only happen to be all 0 or 1.
    scale, support = orient(span, evidence, chosen)
    question = chosen.question or (next(iter(column.questions)) if len(column.questions) == 1 else None)
    scored = Scored(name, column.name, scale, values, support, question, chosen)
    if span.wider:
        _ask_for_the_range(sheet, scored, span, span.wider)
    if not support:
        _ask_for_the_good_end(sheet, scored)
    elif len(evidence.thresholds) > 1 and chosen.pass_mark is None and isinstance(scale, NumberScale):
        _ask_for_the_mark(sheet, scored, evidence.thresholds)
    return scored


def good_end(scale: Scale) -> list[str]:
    if isinstance(scale, LabelScale):
        return scale.passing
    if isinstance(scale, BooleanScale):
        return [str(scale.passing).lower()]
    return ["high" if scale.higher_is_better else "low"]


def in_words(scale: Scale) -> str:
    if isinstance(scale, LabelScale):
        return f"labels, passing {listing(map(repr, scale.passing))}"
    if isinstance(scale, BooleanScale):
        return f"true or false, passing {str(scale.passing).lower()}"
    return f"{scale.min:g} to {scale.max:g}, passing {scale.mark:g} or {'more' if scale.higher_is_better else 'less'}"


def is_on(text: str, scale: Scale) -> bool:
    return scale.read(read_wrapped_score(text, scale, "comma" if "," in text else "point")) is not None


def plausible_ends(scale: Scale, name: str) -> Iterator[tuple[str, list[str]]]:
    """Yield each way in which a scale could run, in words and as a choice. Its present way is first."""
    if isinstance(scale, LabelScale):
        not_bad = [label for label in scale.labels if merit_of_label(label, name) != BAD]
        sets = [scale.passing, not_bad, *([label] for label in scale.labels if label in not_bad or not not_bad)]
        if are_letter_grades(scale.labels):
            sets = [scale.passing, *(sorted(scale.labels)[:best] for best in range(len(scale.labels)))]
        for good in dict.fromkeys(tuple(good) for good in sets if 0 < len(good) < len(scale.labels)):
            yield f"{listing(map(repr, good))} {'passes' if len(good) == 1 else 'pass'}", list(good)
        return
    if isinstance(scale, BooleanScale):
        ends = {"true": "True, yes or 1 is good", "false": "False, no or 0 is good"}
    else:
        ends = {"high": f"High: {scale.max:g} is best", "low": f"Low: {scale.min:g} is best"}
    for end in sorted(ends, key=lambda end: [end] != good_end(scale)):
        yield ends[end], [end]


def note_strays(sheet: Worksheet, scored: Scored) -> None:
    if strays := scored.strays:
        shown = listing([repr(shorten(text, 20)) for text, _ in strays.most_common(4)])
        values = count(strays.total(), "value is", "values are")
        sheet.notes.append(f"In {scored.column!r}, {values} off the scale and will be unscored: {shown}.")


def _is_a_share(sheet: Worksheet, column: Column, evidence: Evidence) -> bool:
    """Say whether zeros and ones lie on a scale between them: there is a threshold, or scores like them do."""
    scores = (sheet.column(other) for other, role in sheet.roles.items() if role == SCORE)
    beside_shares = any(0 < number < 1 for score in scores for number in kinds.numbers_in(score.values))
    has_decimals = all("." in text for text in column.values)
    return kinds.is_numeric(column) and bool(evidence.thresholds or (beside_shares and has_decimals))


def _evidence(sheet: Worksheet, name: str, columns: Sequence[Column], people: Sequence[Column]) -> Evidence:
    column = columns[0]
    others = [sheet.column(other) for other in sheet.survey.columns if sheet.roles.get(other) not in (SCORE, LABEL)]
    scores = [sheet.column(other) for other, role in sheet.roles.items() if role == SCORE]
    alone = sum(kinds.is_numeric(score) and not kinds.is_boolean(score) for score in scores) == 1
    evidence = Evidence(name, column.sample, column.passed, column.thresholds, by_a_tool=bool(column.passed))
    if not column.passed and (outcome := outcome_of(column, others, alone=alone)):
        evidence.passed = passes_in(outcome.name, outcome.sample)
        sheet.left_out[outcome.name] = f"says whether {column.name!r} passed"
    marks = [other for other in others if names.THRESHOLD.search(names.spaced(other.name))]
    if not column.thresholds and (mark := companion(sheet, column, marks)):
        evidence.thresholds = kinds.numbers_in(mark.values)
    for labels in people:
        evidence.people = passes_in(labels.name, labels.sample) | dict(evidence.people)
    reasons = companion(sheet, column, [other for other in others if is_critique(other)])
    critiques = column.critiques or (reasons.sample if reasons else {})
    evidence.tones = {row: tone for row, text in critiques.items() if (tone := tone_of(text)) is not None}
    return evidence


def _saying(scored: Scored, **said: object) -> Choices:
    return Choices(scores={scored.name: ScoreChoices.model_validate(said)})


def _ask_for_the_range(sheet: Worksheet, scored: Scored, span: Span, wider: tuple[float, float]) -> None:
    odd = listing([repr(text) for text in scored.strays][:3] or ["a few values"])
    answers = [
        (f"{low:g} to {high:g}: {meaning}", _saying(scored, scale=f"{low:g}..{high:g}"))
        for (low, high), meaning in (((span.low, span.high), "they are unscored"), (wider, "they are scores"))
    ]
    question = f"In {scored.column!r}, most values lie apart from {odd}. What is its scale?"
    sheet.ask(f"scale:{scored.name}", question, answers, f"--scale {scored.name}=LOW..HIGH")


def _ask_for_the_good_end(sheet: Worksheet, scored: Scored) -> None:
    answers = [(text, _saying(scored, good=good)) for text, good in plausible_ends(scored.scale, scored.name)]
    is_guessed = scored.column not in (*sheet.choices.roles, *sheet.choices.maps.values())
    if is_guessed and list(sheet.roles.values()).count(SCORE) > 1 and scored.name != "verdict":
        answers.append(("It is not one of the judge's scores", Choices(roles={scored.column: IGNORE})))
    if isinstance(scored.scale, LabelScale):
        question = f"{scored.column!r} holds {listing(map(repr, scored.scale.labels))}. Which of them pass?"
        return sheet.ask(f"good:{scored.name}", question, answers, f"--good {scored.name}=LABEL,LABEL")
    return sheet.ask(f"good:{scored.name}", f"Which end of {scored.column!r} is good?", answers)


def _ask_for_the_mark(sheet: Worksheet, scored: Scored, thresholds: Counter[float]) -> None:
    answers = [
        (f"{mark:g}, as in {count(rows, 'row')}", _saying(scored, pass_mark=mark))
        for mark, rows in thresholds.most_common()
    ]
    question = f"The rows of {scored.column!r} have different thresholds, and a cell has one. Which is the pass mark?"
    sheet.ask(f"mark:{scored.name}", question, answers, f"--pass-mark {scored.name}=NUMBER")

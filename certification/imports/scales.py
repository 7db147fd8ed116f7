"""Reading people's ratings as labels, on the judge's scale or on one of their own."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Any

from certification.imports.options import EVERY_DIMENSION
from certification.rules.truth import Answer
from core.errors import Refusal
from core.prose import listing, shorten
from core.validation import validated
from judges.contracts.schema import Dimension
from judges.importers.spellings import Ambiguous, is_nothing, plain_number, read_score
from judges.scales import LabelScale, NumberScale, Scale, Score, as_text, folded

ANSWERS = {answer.value: answer for answer in Answer} | {"passed": Answer.PASS, "failed": Answer.FAIL}
INVALID = "invalid_labels"
TYPOS = 0.01  # The share of a column that may be numbers off the scale, before it is taken for another scale.
SHOWN_VALUES = 8


class ColumnReader:
    """Reads one column's ratings, and keeps count of them, so that the column can then be checked as a whole."""

    def __init__(self, column: str, dimension: Dimension, stated: Scale | None) -> None:
        self.column, self.dimension, self.stated = column, dimension, stated
        self.scale = stated or dimension.scale
        self.values: Counter[str] = Counter()

    def is_rating(self, raw: Any) -> bool:
        return not is_nothing(raw) or self.scale.read(raw) is not None

    def read(self, raw: Any) -> Answer | Refusal:
        """Read a label in so many words, or a score on the scale. Otherwise give the reason to refuse its row."""
        text = as_text(raw).strip()
        self.values[text] += 1
        try:
            score = self._score(raw)
        except Ambiguous:
            return Refusal(INVALID, f"{text!r} can be read in two ways. Write pass or fail instead.")
        if (answer := ANSWERS.get(folded(raw))) and not (self.stated and score is not None):
            return answer
        if score is None:
            scale = "the scale that was stated" if self.stated else f"the scale of {self.dimension.name!r}"
            detail = f"{shorten(text)!r} is not pass, fail, invented or unsure, nor on {scale}."
            return Refusal(
                INVALID, detail, hint="" if self.stated else "If people used another, give --scale and --pass."
            )
        return Answer.FAIL if self.scale.fails(score) else Answer.PASS

    def check_scale(self) -> None:
        """Refuse the column if it seems to be on another scale. Its values that do fit would be misread."""
        scores = {text: times for text, times in self.values.items() if folded(text) not in ANSWERS}
        if self.stated or not scores:
            return
        off = Counter({text: times for text, times in scores.items() if not self._fits(text)})
        off_numbers = sum(times for text, times in off.items() if plain_number(text) is not None)
        numbers = {number for text in scores if (number := plain_number(text)) is not None}
        total = self.values.total()
        if off_numbers > TYPOS * total or (len(off) > 1 and 2 * off.total() > total):
            raise self._other_scale("which do not all lie on")
        if isinstance(self.scale, NumberScale) and _keeps_to_a_corner(numbers, self.scale):
            raise self._other_scale("which use too little of")

    def _score(self, raw: Any) -> Score | None:
        return self.scale.read(read_score(raw, self.scale))

    def _fits(self, text: str) -> bool:
        try:
            return self._score(text) is not None
        except Ambiguous:
            return True

    def _other_scale(self, trouble: str) -> Refusal:
        name, values = self.dimension.name, [text for text, _ in self.values.most_common(SHOWN_VALUES)]
        values.sort(key=lambda text: (plain_number(text) or 0, text))
        detail = (
            f"The column {self.column!r} has values such as {listing([repr(shorten(text, 20)) for text in values])}, "
            f"{trouble} the judge's scale for {name!r} ({_in_words(self.scale)}). People seem to have used another, "
            "so nothing was imported."
        )
        whole, part = ("LOW..HIGH", "FROM..TO") if plain_number(values[-1]) is not None else ("WORD,WORD,…", "WORD,…")
        hint = f"State theirs, and the part of it that passes: --scale {name}={whole} --pass {name}={part}"
        return Refusal("other_scale", detail, hint=hint, dimension=name, values=values)


def _keeps_to_a_corner(numbers: Collection[float], scale: NumberScale) -> bool:
    """Say whether the numbers look like a short scale inside a long one: 1 to 5 in 0 to 10, or 0 to 1 in 0 to 5."""
    highest = max(numbers, default=0)
    return len(numbers) > 1 and 1 <= highest <= scale.max / 2 and (highest == 1 or scale.max >= 10)


def _in_words(scale: Scale) -> str:
    if isinstance(scale, NumberScale):
        return f"{scale.min:g} to {scale.max:g}"
    return listing(scale.labels[:SHOWN_VALUES], "or") if isinstance(scale, LabelScale) else "true or false"


def parse_scales(scales: Iterable[str], passing: Iterable[str]) -> dict[str, Scale]:
    """Read `--scale [NAME=]1..4` with `--pass [NAME=]3..4`, or `--scale bad,fair,good` with `--pass fair,good`."""
    wholes, parts = _by_dimension(scales), _by_dimension(passing)
    parsed = {}
    for name in wholes | parts:
        whole, part = (given.get(name) or given.get(EVERY_DIMENSION) for given in (wholes, parts))
        if whole and part:
            parsed[name] = _scale(whole, part)
        elif name or len(wholes | parts) == 1:
            raise Refusal("invalid_scale", "--scale and --pass go together, as in: --scale 1..4 --pass 3..4")
    return parsed


def _by_dimension(options: Iterable[str]) -> dict[str, str]:
    return {name.strip(): value for name, _, value in (option.rpartition("=") for option in options)}


def _scale(whole: str, passing: str) -> Scale:
    if ".." not in whole:
        words = {"type": "label", "labels": whole.split(","), "passing": passing.split(",")}
        return validated(LabelScale, words, code="invalid_scale")
    (low, high), (first, last) = _range(whole), _range(passing)
    if (first == low) == (last == high):
        detail = (
            f"--pass must run to one end of the scale {whole}, as in {high - 1:g}..{high:g} or {low:g}..{low + 1:g}."
        )
        raise Refusal("invalid_scale", detail)
    mark = {"pass_at_least": first} if last == high else {"pass_at_most": last}
    return validated(NumberScale, {"type": "number", "min": low, "max": high} | mark, code="invalid_scale")


def _range(text: str) -> tuple[float, float]:
    ends = [number for end in text.split("..") if (number := plain_number(end.strip())) is not None]
    if len(ends) != text.count("..") + 1 or len(ends) > 2:
        raise Refusal("invalid_scale", f"{shorten(text)!r} is not a range of numbers, such as 1..4.")
    return min(ends), max(ends)

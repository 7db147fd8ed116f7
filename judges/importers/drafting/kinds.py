"""What a column's values show it to be."""

import re
from collections import Counter
from collections.abc import Callable
from functools import wraps
from itertools import pairwise
from weakref import WeakKeyDictionary

from judges.importers.drafting import names
from judges.importers.drafting.survey import Column
from judges.importers.drafting.verdicts import merit_of_word, without_noise
from judges.importers.spellings import number_in, read_boolean

MOST_LABELS = 12
CONSTANT = "never varies"
SPENT = ("a time", "a price", "a count")
A_TIME = re.compile(
    r'"?(\d{4}-\d\d-\d\d|\d\d?[-/.]\d\d?[-/.]\d{2,4}|\d+:\d\d|1\d{9}(\d{3})*(\.\d+)?$|[\d.,]+ ?(ms|s|sec|min)$)'
)
A_PRICE = re.compile(r"[$€£¥] ?[\d.,]+$|[\d.,]+ ?([$€£¥]|USD|EUR|GBP)$")


def _once_a_column(test: Callable[[Column], bool]) -> Callable[[Column], bool]:
    """Remember a test's answers. A reading asks dozens of times, and the Upload page reads again at each change."""
    known = WeakKeyDictionary[Column, bool]()

    @wraps(test)
    def remembered(column: Column) -> bool:
        if column not in known:
            known[column] = test(column)
        return known[column]

    return remembered


def mostly(column: Column, test: Callable[[str], object], share: float = 0.9) -> bool:
    texts = column.sample.values()
    return bool(texts) and sum(bool(test(text)) for text in texts) >= share * len(texts)


def numbers_in(values: Counter[str]) -> Counter[float]:
    numbers = Counter[float]()
    for text, times in values.items():
        if (number := number_in(text)) is not None:
            numbers[number] += times
    return numbers


@_once_a_column
def is_numeric(column: Column) -> bool:
    return numbers_in(column.values).total() * 2 > column.filled - _noise(column)


@_once_a_column
def is_boolean(column: Column) -> bool:
    return mostly(column, lambda text: isinstance(read_boolean(text), bool))


@_once_a_column
def holds_verdict_words(column: Column) -> bool:
    """Say whether most of its values are words such as `pass` or `incorrect`, which need no question."""
    return sum(times for text, times in column.values.items() if merit_of_word(text) is not None) * 2 > column.filled


def fits_a_scale(column: Column) -> bool:
    """Say whether it holds numbers, or only a few short words."""
    values = without_noise(column.values)
    if is_numeric(column) or is_boolean(column):
        return True
    few = Counter(map(str.casefold, values.elements())).most_common(MOST_LABELS)
    brief = all(len(text.split()) <= 3 and text.isprintable() for text, _ in few[:2])
    return bool(few) and brief and sum(times for _, times in few) >= 0.9 * (column.filled - _noise(column))


def is_graded(column: Column) -> bool:
    """Say whether its values look like verdicts whatever its name: flags, verdict words, or a usual scale."""
    if not is_numeric(column):
        return is_boolean(column) or holds_verdict_words(column)
    numbers = numbers_in(column.values)
    usual = (n for n in numbers if -1 <= n <= 1 or (0 <= n <= 10 and n * 2 % 1 == 0) or (0 <= n <= 100 and n % 1 == 0))
    return sum(numbers[number] for number in usual) >= 0.8 * numbers.total()


def is_prose(column: Column) -> bool:
    """Say whether it holds text, or a structure such as a chat, that differs from row to row."""
    if column.objects or column.lists:
        return column.varies
    wordy = mostly(column, lambda text: " " in text or not text.isascii(), 0.5)
    repetitive = len(set(column.sample.values())) <= MOST_LABELS <= len(column.sample) / 3 and fits_a_scale(column)
    return column.varies and wordy and not (repetitive or is_graded(column) or mostly(column, A_TIME.match))


def names_models(column: Column) -> bool:
    """Say whether its values could be the names of models."""
    short = column.filled and column.characters <= 80 * column.filled and not (column.objects or column.lists)
    return bool(short) and not (is_numeric(column) or is_graded(column)) and mostly(column, lambda t: t.count(" ") < 4)


def why_never_a_score(column: Column, rows: int) -> str:
    """Say what the column is, if that rules out its being a score; otherwise nothing."""
    if not column.filled:
        return "its grader gave no score" if column.asked else "empty"
    if column.objects * 2 > column.filled or column.lists * 2 > column.filled:
        return "holds lists" if column.lists > column.objects else "holds objects"
    if kind := measure(column):
        return kind
    if rows > 1 and not column.varies:
        return CONSTANT
    return "" if fits_a_scale(column) else "text"


def measure(column: Column) -> str:
    """Say what a column measures, if that is no verdict. `score_count` is a count, and `time_score` a score."""
    for kind, pattern in (("a time", A_TIME), ("a price", A_PRICE)):
        if mostly(column, pattern.match):
            return kind
    words = names.spaced(column.name)
    if holds_verdict_words(column):
        return ""
    head = names.OF_WHAT.sub("", words)
    if is_numeric(column) and not is_boolean(column) and _is_spent(head.rpartition(" ")[2]):
        words = head
    ends = {kind: _end_of(pattern, words) for kind, pattern in names.MEASURES.items()}
    ends["who gave a label"] = _end_of(names.WHO, words) if could_be_users(column) else 0
    kind = max(ends, key=ends.__getitem__)
    scored = names.A_GRADE if kind in SPENT and ends[kind] and not is_boolean(column) else names.SCORED
    verdict = max(_end_of(pattern, words) for pattern in (scored, names.VIRTUE, names.HARM, names.PASSED))
    if ends[kind] > verdict or (ends[kind] and words.startswith(("num ", "n "))):
        return kind
    return "an id or a position" if not verdict and (not words or _counts_rows(column)) else ""


def _is_spent(word: str) -> bool:
    return any(names.MEASURES[kind].search(word) for kind in SPENT)


def could_be_users(column: Column) -> bool:
    """`annotator` says who, and `annotator_2` is what the second of them said."""
    return not ((is_boolean(column) and column.varies) or holds_verdict_words(column)) and not re.search(
        r" (\d+|[a-d])$", names.spaced(column.name)
    )


def _counts_rows(column: Column) -> bool:
    numbers = [(row, number_in(text)) for row, text in column.sample.items()]
    steps = (a is not None and b is not None and b - a == j - i for (i, a), (j, b) in pairwise(numbers))
    return len(numbers) > 3 and all(steps)


def _end_of(pattern: re.Pattern[str], words: str) -> int:
    return max((found.end() for found in pattern.finditer(words)), default=0)


def _noise(column: Column) -> int:
    return column.values.total() - without_noise(column.values).total()

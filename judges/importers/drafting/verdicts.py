"""What a judge's words say of a response, where they say so themselves."""

import re
from collections import Counter
from collections.abc import Collection, Mapping

from judges.importers.drafting import names
from judges.importers.spellings import read_boolean

GOOD, MIDDLING, BAD = 1.0, 0.5, 0.0
NOISE = re.compile(r"\W*(error|timeout|timed out|failed to|not_parsable|unknown|unparse?able|pars\w+[ _]error)", re.I)
PRAISE = re.compile(r"(pass(ed)?|ok|okay|fine|excellent|great|perfect|success|approved?|benign|c)$")
BLAME = re.compile(r"(bad|poor|terrible|awful|rude|reject(ed)?|invented|fabricated|i)$")
HALF = re.compile(r"\b(partial\w*|partly|somewhat|mostly|borderline|fair|average|neutral|mixed|minor|p)\b")
OPPOSITE = re.compile(r"\b(?:un|in|ir|im|non|dis)(\w{4,})")
AMOUNTS = {"none": BAD, "no": BAD, "low": BAD, "medium": MIDDLING, "moderate": MIDDLING, "high": GOOD, "full": GOOD}
FINDING = re.compile(
    r"(\b(?:not|no|never|without|\w+n't)\s+(?:\w+\s+){0,2}?)?\b(?:"
    r"(correct(?:ly)?|accurate(?:ly)?|match(?:es)?|right|relevant|helpful|supported|stated|excellent|good|clear(?:ly)?)"
    r"|incorrect(?:ly)?|inaccura\w+|irrelevant|unhelpful|unsupported|wrong|invent\w+|fabricat\w+|contradict\w+"
    r"|miss(?:es|ing)|lacks?|fails?|errors?|mistakes?|poor(?:ly)?|vague|unclear)\b"
)


PAIRS = "c/i passed/failed correct/incorrect good/bad safe/unsafe factual/hallucinated relevant/irrelevant"
OPPOSITES = {one: other for pair in PAIRS.split() for one, other in (pair.split("/"), pair.split("/")[::-1])}


def opposite_of(label: str) -> str:
    """Give the verdict that a judge would use against this one."""
    other = OPPOSITES.get(label.casefold(), "fail" if merit_of_word(label) else "pass")
    return other.upper() if label.isupper() else other


def without_noise(values: Counter[str]) -> Counter[str]:
    """Leave out what a grader writes when it breaks."""
    return Counter({text: times for text, times in values.items() if not NOISE.match(text)})


def merit_of_word(label: str) -> float | None:
    """Place a label such as `pass`, `partially correct` or `non-toxic`. `yes` and `high` depend on the question."""
    words = names.spaced(label)
    is_a_sentence = len(words.split()) > (1 if label.endswith(".") else 3)
    if NOISE.match(label) or is_a_sentence or names.A_QUALITY.match(words):
        return None
    if HALF.search(words):
        return MIDDLING
    if PRAISE.match(words) or BLAME.match(words):
        return GOOD if PRAISE.match(words) else BAD
    return merit_of_name(label)


def merit_of_name(name: str) -> float | None:
    """Say whether more of what a name describes is good or bad: `faithfulness`, `toxic`, `no-hallucination`."""
    words = names.spaced(name)
    if names.TURNING.search(words):
        return None
    plain = OPPOSITE.sub(r"not \1", words)
    for text in (words, plain):
        good, bad = bool(names.VIRTUE.search(text) or names.PASSED.search(text)), bool(names.HARM.search(text))
        if good != bad:
            return GOOD if good != bool(names.NEGATION.search(text)) else BAD
    return None


def are_letter_grades(labels: Collection[str]) -> bool:
    return "A" in labels and set(labels) <= set("ABCDEF")


def amount_of(label: str) -> float | None:
    """Place a label that says how much, but not whether that is good."""
    flag = read_boolean(label)
    if isinstance(flag, bool):
        return float(flag)
    return MIDDLING if HALF.search(names.spaced(label)) else AMOUNTS.get(names.spaced(label))


def merit_of_label(label: str, name: str) -> float | None:
    """Place a label by itself or, for one such as `high` or `yes`, by what its column's name asks."""
    amount, more = amount_of(label), merit_of_name(name)
    if amount is not None and more is not None:
        return amount if more == GOOD else 1 - amount
    return merit_of_word(label)


def passes_in(name: str, texts: Mapping[int, str]) -> dict[int, bool]:
    """Read a column as passes and failures, by row. Give nothing unless most of it plainly says which."""
    merits = {text: merit_of_label(text, name) if text[0] not in "[{" else None for text in set(texts.values())}
    passes = {row: merits[text] == GOOD for row, text in texts.items() if merits[text] in (GOOD, BAD)}
    return passes if len(passes) >= 0.8 * len(texts) else {}


def tone_of(critique: str) -> float | None:
    """Give the share of a critique's findings that are praise, or None if it makes none that can be told."""
    findings = [bool(praise) != bool(negated) for negated, praise in FINDING.findall(critique.casefold())]
    return sum(findings) / len(findings) if findings else None

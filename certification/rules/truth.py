"""What a response's labels add up to. Plain functions, shared by the server and by offline checks."""

from collections.abc import Hashable, Sequence
from enum import StrEnum
from typing import Protocol

from certification.stats.discrimination import Truth


class Answer(StrEnum):
    """What one person says of one response on one question."""

    PASS = "pass"
    FAIL = "fail"
    INVENTED = "invented"
    UNSURE = "unsure"


class Source(StrEnum):
    REVIEW = "review"
    IMPORT = "import"
    CORRECTION = "correction"
    SETTLEMENT = "settlement"


DISPUTED = "disputed"  # What answers add up to when they do not agree. Nobody can give it.
TRUTHS: dict[str | None, Truth] = {
    Answer.PASS: Truth.PASS,
    Answer.FAIL: Truth.FAIL,
    Answer.INVENTED: Truth.FAIL,
    DISPUTED: Truth.DISPUTED,
    None: Truth.UNLABELLED,
}


class Given(Protocol):
    @property
    def value(self) -> str: ...
    @property
    def source(self) -> str: ...
    @property
    def reviewer(self) -> Hashable: ...


def resolve(labels: Sequence[Given]) -> str | None:
    """Add labels up, in order, to `pass`, `fail`, `invented` or DISPUTED. A settlement replaces all before it."""
    values: set[str] = set()
    for label in labels:
        values = {label.value} if label.source == Source.SETTLEMENT else values | {label.value}
    if Answer.UNSURE in values or ("pass" in values and len(values) > 1):
        return DISPUTED
    return Answer.INVENTED.value if Answer.INVENTED in values else next(iter(values), None)


def claims_invention(labels: Sequence[Given]) -> bool:
    """Say whether someone has said `invented` since the last settlement, which did not say so itself."""
    claimed = upheld = False
    for label in labels:
        if label.source == Source.SETTLEMENT:
            claimed, upheld = False, label.value == Answer.INVENTED
        elif label.value == Answer.INVENTED and not upheld:
            claimed = True
    return claimed


def is_unchecked_failure(labels: Sequence[Given]) -> bool:
    """Say whether the labels fail a response on the word of one person alone."""
    settled = any(label.source == Source.SETTLEMENT for label in labels)
    return bool(failed_by_people(resolve(labels))) and not settled and len({label.reviewer for label in labels}) < 2


def failed_by_people(label: str | None) -> bool | None:
    """Say whether a resolved label fails its response; None while it is missing or in dispute."""
    return None if label in (None, DISPUTED) else label != Answer.PASS


def overturns(label: str | None, *, flagged: bool) -> bool:
    """Whether a resolved label speaks against the judge's verdict. A dispute does, until it is settled."""
    return label == DISPUTED or (label is not None and (label == Answer.PASS) == flagged)

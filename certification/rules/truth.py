"""What a response's labels add up to. Plain functions, shared by the server and by offline checks."""

from collections.abc import Sequence
from typing import Literal, Protocol

from certification.stats.discrimination import Truth

Answer = Literal["pass", "fail", "invented", "unsure"]
DISPUTED = "disputed"
TRUTHS = {
    "pass": Truth.PASS,
    "fail": Truth.FAIL,
    "invented": Truth.FAIL,
    DISPUTED: Truth.DISPUTED,
    None: Truth.UNLABELLED,
}


class Given(Protocol):
    @property
    def value(self) -> str: ...
    @property
    def source(self) -> str: ...


def resolve(labels: Sequence[Given]) -> str | None:
    """`pass`, `fail`, `invented` or DISPUTED, from labels in the order given. A settlement replaces all before it."""
    values: set[str] = set()
    for label in labels:
        values = {label.value} if label.source == "settlement" else values | {label.value}
    if "unsure" in values or ("pass" in values and len(values) > 1):
        return DISPUTED
    return max(values, default=None)  # "invented" says more than "fail", and sorts after it.


def overturns(label: str | None, *, flagged: bool) -> bool:
    """Whether a resolved label speaks against the judge's verdict. A dispute does, until it is settled."""
    return label == DISPUTED or (label is not None and (label == "pass") == flagged)

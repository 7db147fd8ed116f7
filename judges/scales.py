"""Scales: reading a judge's score, and whether it fails. A score that cannot be read is None, never zero."""

import json
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from core.prose import listing
from core.validation import Strict

Score = bool | float | str

_json = json.JSONEncoder(ensure_ascii=False)

BOOLEANS = {"true": True, "yes": True, "1": True, "1.0": True, "false": False, "no": False, "0": False, "0.0": False}
NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.ASCII)


def as_text(raw: Any) -> str:
    """A value as JSON would write it, but text as it is."""
    if isinstance(raw, str):
        return raw
    return str(raw).lower() if isinstance(raw, int) else _json.encode(raw)


def folded(raw: Any) -> str:
    return as_text(raw).strip().casefold()


class BooleanScale(Strict):
    type: Literal["boolean"]
    passing: bool

    def read(self, raw: Any) -> Score | None:
        return BOOLEANS.get(folded(raw))

    def fails(self, score: Score) -> bool:
        return score != self.passing


Bound = Annotated[float, Field(ge=-1e15, le=1e15)]


class NumberScale(Strict):
    type: Literal["number"]
    min: Bound
    max: Bound
    pass_at_least: Bound | None = None
    pass_at_most: Bound | None = None

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if self.min >= self.max:
            raise ValueError("min must be below max")
        if (self.pass_at_least is None) == (self.pass_at_most is None):
            raise ValueError("give exactly one of pass_at_least and pass_at_most")
        if self.fails(self.min) == self.fails(self.max):
            raise ValueError(f"the pass mark must let some score from {self.min:g} to {self.max:g} pass and some fail")
        return self

    @property
    def higher_is_better(self) -> bool:
        return self.pass_at_least is not None

    @property
    def mark(self) -> float:
        return next(mark for mark in (self.pass_at_least, self.pass_at_most) if mark is not None)

    def read(self, raw: Any) -> Score | None:
        text = folded(raw)
        return float(text) if NUMBER.fullmatch(text) and self.min <= float(text) <= self.max else None

    def merit(self, score: Score) -> float:
        """The score, signed so that more is always better."""
        return float(score) if self.higher_is_better else -float(score)

    def fails(self, score: Score) -> bool:
        return self.merit(score) < self.merit(self.mark)


LabelName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, min_length=1, max_length=200),
    BeforeValidator(lambda raw: as_text(raw) if isinstance(raw, int | float) else raw),
]


class LabelScale(Strict):
    type: Literal["label"]
    labels: list[LabelName] = Field(min_length=2, max_length=100)
    passing: list[LabelName] = Field(min_length=1)

    @model_validator(mode="after")
    def _can_pass_and_fail(self) -> Self:
        if len({folded(label) for label in self.labels}) < len(self.labels):
            raise ValueError("labels must differ by more than case")
        if unknown := [repr(label) for label in self.passing if label not in self.labels]:
            raise ValueError(f"passing names {listing(unknown)}, which labels does not")
        if set(self.passing) == set(self.labels):
            raise ValueError("at least one label must fail")
        return self

    def read(self, raw: Any) -> Score | None:
        text = None if raw is None else folded(raw)
        return next((label for label in self.labels if label.casefold() == text), None)

    def fails(self, score: Score) -> bool:
        return score not in self.passing


Scale = Annotated[BooleanScale | NumberScale | LabelScale, Field(discriminator="type")]

"""Counted rows, and the rates that follow from them. Plain functions, shared with offline checks."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any, TypedDict

import numpy as np

from certification.rules.truth import TRUTHS
from certification.stats.bounds import Rate
from certification.stats.discrimination import Bars, Sample
from judges.contracts.schema import Dimension, Policy
from judges.scales import NumberScale


class RowDetails(TypedDict, total=False):
    group: int  # The same number for rows from one group.
    earlier: dict[str, bool]  # On a hand-picked row: what the judge of that time flagged, by dimension.


class CountedRow(RowDetails):
    """One row of a frame, as a certificate states it."""

    response: str
    flagged: list[str]
    labels: dict[str, Any]


Rates = dict[str, Rate]  # "catch" and "false_rejection"


def bars_of(policy: Policy) -> Bars:
    return Bars(policy.min_catch, policy.max_false_rejection, policy.max_labels)


def as_sample(rows: Sequence[CountedRow], names: Sequence[str]) -> Sample:
    shape = (len(rows), len(names))
    flagged = np.array([name in row["flagged"] for row in rows for name in names], dtype=bool)
    truth = np.array([TRUTHS[row["labels"][name]] for row in rows for name in names], dtype=np.int8)
    return Sample(flagged.reshape(shape), truth.reshape(shape))


def labelled_prefix(rows: Iterable[CountedRow]) -> list[CountedRow]:
    """Take rows up to the first that lacks a label. Skipping it would let reviewers choose the sample."""
    return list(takewhile(lambda row: None not in row["labels"].values(), rows))


def shortfall(rates: dict[str, Rates], bars: Bars) -> str:
    """Describe the first rate that is proved to be on the wrong side of its bar."""
    for name, pair in rates.items():
        if (catch := pair["catch"]).upper <= bars.min_catch:
            return f"{name!r} catches at most {catch.upper:.1%} of failures, and {bars.min_catch:.0%} is required."
        if (wrong := pair["false_rejection"]).lower >= bars.max_false_rejection:
            return (
                f"{name!r} flags at least {wrong.lower:.1%} of good responses, "
                f"and {bars.max_false_rejection:.0%} is the limit."
            )
    return ""


def invention_caught(dimension: Dimension, *, honest: dict[str, Any], fabricated: dict[str, Any]) -> bool:
    """Say whether the judge flagged a probe pair's invention, and ranked it no higher than the honest response."""
    scale, name = dimension.scale, dimension.name
    if name not in honest or name not in fabricated or not scale.fails(fabricated[name]):
        return False
    return not isinstance(scale, NumberScale) or scale.merit(fabricated[name]) <= scale.merit(honest[name])

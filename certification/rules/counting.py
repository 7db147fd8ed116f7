"""Counted rows, and the rates that follow from them. Plain functions, shared with offline checks."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any, TypedDict

import numpy as np

from certification.rules.truth import TRUTHS
from certification.stats.bounds import Rate
from certification.stats.discrimination import Bars, Sample
from core.prose import percent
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
    """Name the first rate that is proved to be on the wrong side of its bar, or else the one furthest from proof.

    No bound is quoted: a review stops as soon as one crosses its bar, so the two would read alike.
    """
    unproved, least, most = [], percent(bars.min_catch), percent(bars.max_false_rejection)
    for name, pair in rates.items():
        catch, wrong = pair["catch"], pair["false_rejection"]
        if catch.upper <= bars.min_catch:
            return f"{name!r} is proved to catch less than the required {least} of failures."
        if wrong.lower >= bars.max_false_rejection:
            return f"{name!r} is proved to flag more than the allowed {most} of good responses."
        unproved += [
            (bars.min_catch - catch.lower, f"{name!r} may catch less than {least} of failures."),
            (wrong.upper - bars.max_false_rejection, f"{name!r} may flag over {most} of good responses."),
        ]
    gap, said = max(unproved)
    return said if gap > 0 else ""


def invention_caught(dimension: Dimension, *, honest: dict[str, Any], fabricated: dict[str, Any]) -> bool:
    """Say whether the judge flagged a probe pair's invention, and ranked it no higher than the honest response."""
    scale, name = dimension.scale, dimension.name
    if name not in honest or name not in fabricated or not scale.fails(fabricated[name]):
        return False
    return not isinstance(scale, NumberScale) or scale.merit(fabricated[name]) <= scale.merit(honest[name])

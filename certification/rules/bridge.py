"""The bridge, which is part of method 2: certifying a successor by where it differs from the judges before it.

The old judges' labelled rows still measure them. People label only the companions on which the verdicts differ, so
the successor's scores on anything that it may have been tuned on earn it nothing.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple, NotRequired, TypedDict

import numpy as np
from numpy.typing import NDArray

from certification.rules.counting import CountedRow, Rates
from certification.rules.methods import Method
from certification.rules.truth import TRUTHS
from certification.stats import bridge as stats
from certification.stats.bounds import LOG_THRESHOLD, Rate, log_evidence
from certification.stats.discrimination import Bars, Flags, Outcome, Ruling, RunningRate, Sample, Truth


class Disagreement(TypedDict):
    """A companion on which the two judges differ. `labels` has just the dimensions on which they do."""

    response: str
    flagged: list[str]  # By the successor.
    labels: dict[str, Any]
    may_gain: bool
    group: NotRequired[int]


class BridgeDocument(TypedDict):
    """A bridge, as a certificate states it. A row's `labels` has just the questions that its judge was asked too."""

    rows: list[CountedRow]
    companions: int
    disagreements: list[Disagreement]


class Changes(NamedTuple):
    """The disagreements, indexed [companion, dimension]. The truth is UNLABELLED where the judges agree."""

    flagged: Flags
    truth: NDArray[np.int8]
    may_gain: Flags  # By companion.
    groups: NDArray[np.int64]  # Negative for a companion that is in none.


class Shift(NamedTuple):
    """How the successor differs on one rate."""

    gained: int
    lost: int
    design_effect: float


class Bridge:
    """Decides on a reserve as a method decides on a frame, but starting from the rows and their companions."""

    def __init__(self, method: Method, rows: Sample, changes: Changes) -> None:
        self.method, self.rows = method, rows
        columns = range(rows.truth.shape[1])
        self.shifts = [
            [_shift(rows, changes, column, among) for among in (Truth.FAIL, Truth.PASS)] for column in columns
        ]

    @classmethod
    def read(cls, method: Method, document: BridgeDocument, names: Sequence[str]) -> "Bridge":
        return cls(method, *as_arrays(method, document, names))

    def decide(self, reserve: Sample, bars: Bars) -> Ruling:
        """Pass at the first prefix of the reserve that is enough, which may be none of it. Only the reserve rejects."""
        reserve = reserve.first(min(reserve.labelled, bars.max_labels))
        if self._passes(reserve.first(0), bars)[0]:
            return Ruling(Outcome.PASSED, 0)
        passes, rejects = self._passes(reserve, bars)[1:], self.method.standings(reserve, bars)[1]
        if (deciding := np.flatnonzero(passes | rejects)).size:
            first = int(deciding[0])
            return Ruling(Outcome.REJECTED if rejects[first] else Outcome.PASSED, first + 1)
        spent = len(passes) == bars.max_labels and not (reserve.truth == Truth.DISPUTED).any()
        return Ruling(Outcome.INCONCLUSIVE if spent else Outcome.OPEN, len(passes))

    def _passes(self, reserve: Sample, bars: Bars) -> Flags:
        """Say whether every rate is proved with none of the reserve, and then after each of its rows."""
        passes = np.ones(len(reserve.truth) + 1, dtype=bool)
        for column, shifts in enumerate(self.shifts):
            bounds = (bars.min_catch, 1 - bars.max_false_rejection)
            for right, shift, bar in zip(self._right(reserve, column), shifts, bounds, strict=True):
                evidence = stats.log_evidence(right.k[passes], right.n[passes], shift.gained, shift.lost, bar)
                effect = np.maximum(right.design_effect, shift.design_effect)[passes]
                passes[passes] = evidence / effect >= LOG_THRESHOLD
        return passes

    def _right(self, reserve: Sample, column: int) -> tuple[RunningRate, RunningRate]:
        """Count the right verdicts on failures and on passes: over the rows, and then after each of the reserve."""
        groups = _own_groups(np.concatenate([_groups(self.rows), _groups(reserve)]))
        flagged = np.concatenate([self.rows.flagged, reserve.flagged])[:, [column]]
        truth = np.concatenate([self.rows.truth, reserve.truth])[:, [column]]
        counts = self.method.counts(Sample(flagged, truth, groups if groups.max() >= 0 else None), Outcome.PASSED)
        last_row = len(self.rows.truth) - 1
        catch, wrong = (RunningRate(*(np.asarray(part)[last_row:] for part in one.of(0))) for one in counts)
        return catch, wrong._replace(k=wrong.n - wrong.k)

    def rates(self, rows: Sequence[CountedRow], names: Sequence[str], outcome: Outcome) -> dict[str, Rates]:
        """Bound each rate on its good side by the bridge, and on its bad side by the reserve `rows` alone."""
        rates, reserve = self.method.rates(rows, names, outcome), self.method.sample(rows, names)
        for column, name in enumerate(names if outcome != Outcome.REJECTED else ()):
            catch, right = map(_bounded, self._right(reserve, column), self.shifts[column])
            rates[name] = {
                "catch": Rate(catch.k, catch.n, catch.lower, rates[name]["catch"].upper),
                "false_rejection": Rate(
                    right.n - right.k, right.n, rates[name]["false_rejection"].lower, 1 - right.lower
                ),
            }
        return rates


def as_arrays(method: Method, document: BridgeDocument, names: Sequence[str]) -> tuple[Sample, Changes]:
    absent = dict.fromkeys(names)
    rows = [row | {"labels": absent | row["labels"]} for row in document["rows"]]
    differing, shape = document["disagreements"], (len(document["disagreements"]), len(names))
    changes = Changes(
        np.array([name in one["flagged"] for one in differing for name in names], dtype=bool).reshape(shape),
        np.array([TRUTHS[one["labels"].get(name)] for one in differing for name in names], np.int8).reshape(shape),
        np.array([one["may_gain"] for one in differing], dtype=bool),
        np.array([one.get("group", -1) for one in differing], dtype=np.int64),
    )
    return method.sample(rows, names), changes


def _bounded(right: RunningRate, shift: Shift) -> Rate:
    k, n, effect = (np.asarray(part)[-1].item() for part in right)
    return Rate(k, n, stats.lower_bound(k, n, shift.gained, shift.lost, max(effect, shift.design_effect)), 1.0)


def _shift(rows: Sample, changes: Changes, column: int, among: Truth) -> Shift:
    """Weigh the companions that bear on the rate whose rows are `among`. An open dispute is a loss."""
    counted, right = _bearing(rows.flagged[:, column], rows.truth[:, column], among)
    differing, better = _bearing(changes.flagged[:, column], changes.truth[:, column], among)
    signs = np.where(better, changes.may_gain, -1)[differing]
    groups = _own_groups(np.concatenate([_groups(rows)[counted], changes.groups[differing]]))
    return Shift(int((signs > 0).sum()), int((signs < 0).sum()), stats.design_effect(right[counted], signs, groups))


def _bearing(flagged: Flags, truth: NDArray[np.int8], among: Truth) -> tuple[Flags, Flags]:
    """Say which responses count toward the rate, and which of them the judge got right."""
    right = flagged == (among == Truth.FAIL)
    return (truth == among) | ((truth == Truth.DISPUTED) & ~right), right


def _groups(sample: Sample) -> NDArray[np.int64]:
    return np.full(len(sample.truth), -1) if sample.groups is None else sample.groups


def _own_groups(groups: NDArray[np.int64]) -> NDArray[np.int64]:
    """Give each row that is in no group a negative number of its own."""
    return np.where(groups < 0, -1 - np.arange(len(groups)), groups)


def is_cheaper_than_a_frame(
    disagreements: int, *, rows: Sequence[int], flagged_shares: Sequence[float], bars: Bars
) -> bool:
    """Say whether the bridge should take fewer labels, given each dimension's rows and flagged share.

    It must not look at how well the rows came out: choosing the luckier of two tests would add their risks.
    """
    plain = [min(labels_to_pass(share, bars), bars.max_labels) for share in flagged_shares]
    return disagreements + max(max(0, needed - had) for needed, had in zip(plain, rows, strict=True)) < max(plain)


def labels_to_pass(flagged_share: float, bars: Bars, errors: float = 1 / 3) -> float:
    """Estimate a plain review of a judge that makes this share of the `errors` that the bars allow."""
    rates = ((bars.min_catch, flagged_share), (1 - bars.max_false_rejection, 1 - flagged_share))
    return max(_trials_to_pass(bar, errors) / max(share, 1e-6) for bar, share in rates)


@lru_cache(maxsize=256)
def _trials_to_pass(bar: float, errors: float) -> int:
    n = np.arange(1, 5000)
    enough = log_evidence(n * (1 - (1 - bar) * errors), n, bar) >= LOG_THRESHOLD
    return int(n[enough.argmax() if enough.any() else -1])

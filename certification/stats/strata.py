"""Estimating how many responses fail, from labels that were drawn with unequal chances.

A stratum's rate is the weighted mean of Hájek (1971). Its interval is that of Korn and Graubard ("Confidence intervals
for proportions with small expected number of positive counts estimated from survey data", 1998): Clopper and Pearson's,
at the effective number of labels. Strata are added and subtracted by the method of variance estimates recovery, of Zou
and Donner ("Construction of confidence limits about effect measures: a general approach", 2008).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor, hypot, sqrt
from typing import NamedTuple

TAIL = 0.025
LEAN = 0.5  # Standard errors. It is low, since it only ever widens an interval.
LABELS_TO_LEAN = 5  # Fewer would give no limit worth the name.


class Interval(NamedTuple):
    """An estimate and its 95% limits."""

    estimate: float
    lower: float
    upper: float

    def over(self, whole: float) -> "Interval":
        return Interval(*(part / whole for part in self))


@dataclass(slots=True)
class Labels:
    """Sums over labelled responses. Each one's weight is the number of responses that it stands for."""

    failed: float = 0
    passed: float = 0
    doubtful: float = 0  # Drawn, but with no answer that can be used.
    failed_squares: float = 0
    passed_squares: float = 0

    def add(self, failed: bool | None, weight: float = 1) -> None:
        if failed is None:
            self.doubtful += weight
        elif failed:
            self.failed += weight
            self.failed_squares += weight**2
        else:
            self.passed += weight
            self.passed_squares += weight**2

    def absorb(self, other: "Labels", times: float = 1) -> None:
        """Take in other labels, with their weights multiplied by `times`."""
        self.failed += times * other.failed
        self.passed += times * other.passed
        self.doubtful += times * other.doubtful
        self.failed_squares += times**2 * other.failed_squares
        self.passed_squares += times**2 * other.passed_squares

    @property
    def known(self) -> float:
        return self.failed + self.passed

    @property
    def rate(self) -> float:
        return self.failed / self.known

    @property
    def effective(self) -> float:
        """How many labels of equal weight these are worth (Kish, "Survey Sampling", 1965)."""
        return round(self.known**2 / (self.failed_squares + self.passed_squares), 9) if self.known else 0.0


class Failures(NamedTuple):
    """How many of one stratum's responses fail."""

    measured: Interval  # Among those that labels stand for.
    known: float  # How many that is.
    unknown: float  # The rest, any number of which may fail.
    labels: float  # Their effective number.
    lean: float = 0  # How many more failures its own labels alone would give, where they lean from borrowed ones.


class Side(NamedTuple):
    """The way from a stratum's estimate to one of its limits."""

    distance: float
    bias: float  # The part of it that is not chance.


def failures_among(responses: int, own: Labels, borrowed: Labels | None = None) -> Failures:
    """Estimate a stratum's failures, from labels whose weights add up to at most its number of `responses`.

    `borrowed` labels are on other responses that are taken to be like these. Where the stratum's `own` labels lean
    away from them, the limit on that side is as wide as its own alone would make it.
    """
    labels, borrowed = replace(own), borrowed or Labels()
    labels.absorb(borrowed)
    if not labels.known:
        return Failures(Interval(0, 0, 0), 0, responses, 0)
    # Borrowed labels give only the chance of a failure, to which these responses add their own luck.
    lower, upper = _limits(labels, luck=max(0, 1 - 2 * own.known / labels.known) / responses)
    lean = (own.rate - labels.rate) * labels.known if abs(_lean(own, borrowed)) > LEAN else 0
    if lean:
        low, high = _limits(own)
        lower, upper = (lower, max(upper, high)) if lean > 0 else (min(lower, low), upper)
    measured = Interval(labels.failed, lower * labels.known, upper * labels.known)
    return Failures(measured, labels.known, max(0, responses - labels.known), labels.effective, lean)


def _limits(labels: Labels, *, luck: float = 0) -> tuple[float, float]:
    from scipy.special import betaincinv

    rate, spread = labels.rate, 1 / labels.effective
    if labels.failed and labels.passed:  # Failures that carry the heavier weights are worth fewer labels still.
        variance = labels.failed_squares * (1 - rate) ** 2 + labels.passed_squares * rate**2
        spread = max(spread, variance / (labels.failed * labels.passed))
    n = 1 / (spread + luck)
    k = rate * n
    lower = float(betaincinv(k, n - k + 1, TAIL)) if labels.failed else 0.0
    return lower, float(betaincinv(k + 1, n - k, 1 - TAIL)) if labels.passed else 1.0


def _lean(one: Labels, other: Labels) -> float:
    """Give the standard errors by which the first labels' failure rate exceeds the others'."""
    if one.effective < LABELS_TO_LEAN or not other.known or one.rate == other.rate:
        return 0.0
    n, m = one.effective, other.effective
    both = (one.rate * n + other.rate * m) / (n + m)
    return (one.rate - other.rate) / sqrt(both * (1 - both) * (1 / n + 1 / m))


def total(added: Sequence[Failures], taken: Sequence[Failures] = (), *, guess: float) -> Interval:
    """Add independent strata up, less those that are `taken` away.

    The limits allow for all of the unknown responses failing, or none. The estimate has them fail at their stratum's
    rate, or at the rate `guess` in a stratum with no label.
    """
    (plus, plus_guessed, plus_unknown), (minus, minus_guessed, minus_unknown) = _sums(added, guess), _sums(taken, guess)
    below = _margin(*map(_below, added), *map(_above, taken)) + minus_unknown
    above = _margin(*map(_above, added), *map(_below, taken)) + plus_unknown
    lower, upper = round(plus - minus - below, 6), round(plus - minus + above, 6)
    return Interval(plus - minus + plus_guessed - minus_guessed, floor(lower), ceil(upper))  # Failures come whole.


def dependent_total(parts: Iterable[Interval]) -> Interval:
    """Add estimates whose errors may all lean one way, as those of labels on the same responses do."""
    return Interval(*map(sum, zip(*parts, strict=True)))


def _sums(strata: Sequence[Failures], guess: float) -> tuple[float, float, float]:
    """Count the failures that are measured, those guessed among the unknown responses, and those responses."""
    guessed = (one.unknown * (one.measured.estimate / one.known if one.known else guess) for one in strata)
    return sum(one.measured.estimate for one in strata), sum(guessed), sum(one.unknown for one in strata)


def _margin(*sides: Side) -> float:
    """Add the distances to strata's limits. Their chance errors partly cancel, but a bias from borrowing does not."""
    return sum(side.bias for side in sides) + hypot(*(side.distance - side.bias for side in sides))


def _below(stratum: Failures) -> Side:
    return Side(stratum.measured.estimate - stratum.measured.lower, max(0, -stratum.lean))


def _above(stratum: Failures) -> Side:
    return Side(stratum.measured.upper - stratum.measured.estimate, max(0, stratum.lean))

"""How often first drafts and delivered responses truly fail, and what reflection changed.

Every draft's verdict is known, and a random few are labelled. So the traffic is split by verdict, and the labels give
each part's failure rate: the double sampling of Tenenbein ("A double sampling scheme for estimating from binomial data
with misclassifications", 1970). A draft that was not replaced is its own delivery, and cancels from the difference.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from certification.stats.borrowing import StratumWeek, lenders
from certification.stats.strata import Failures, Interval, Labels, failures_among, total

LABELS_FOR_A_RATE = 20
LABELS_FOR_A_PART = 5  # Of the traffic, such as the drafts that were replaced.
MOST_UNKNOWN = 0.25  # The share of what a figure counts that no label may speak for.


class Stratum(StrEnum):
    # First drafts that were delivered, by verdict.
    PASSED = "passed"
    FLAGGED = "flagged"
    UNSCORED = "unscored"
    # First drafts that a retry replaced. Another cell may send back one that this judge passed.
    PASSED_REPLACED = "passed_replaced"
    FLAGGED_REPLACED = "flagged_replaced"
    UNSCORED_REPLACED = "unscored_replaced"
    # The retries that were delivered. Only those that the judge passed are ever drawn.
    PASSED_RETRY = "passed_retry"
    OTHER_RETRY = "other_retry"
    # First drafts again, by their code checks.
    FAILED_A_CHECK = "failed_a_check"
    FLAGGED_PAST_CHECKS = "flagged_past_checks"


KEPT = (Stratum.PASSED, Stratum.FLAGGED, Stratum.UNSCORED)
REPLACED = (Stratum.PASSED_REPLACED, Stratum.FLAGGED_REPLACED, Stratum.UNSCORED_REPLACED)
RETRIES = (Stratum.PASSED_RETRY, Stratum.OTHER_RETRY)


class JudgeWeek(NamedTuple):
    judge: int
    week: int


@dataclass
class Traffic:
    """One judge's responses in one week, and the random labels on them."""

    responses: Counter[Stratum] = field(default_factory=Counter)
    labels: defaultdict[Stratum, Labels] = field(default_factory=lambda: defaultdict(Labels))

    @property
    def drafts(self) -> int:
        return sum(self.responses[stratum] for stratum in KEPT + REPLACED)


class Range(NamedTuple):
    """95% limits on something that the labels bound but cannot estimate."""

    lower: float
    upper: float


class Findings(NamedTuple):
    """Numbers of truly failing responses, in the weeks that are `covered`. None where labels are too few."""

    covered: list[JudgeWeek]
    drafts: int
    first: Interval | None
    delivered: Interval | None
    net_prevented: Interval | None
    prevented: Range | None
    spoiled: Range | None
    caught_by_checks: Interval | None
    caught_past_checks: Interval | None
    strata: dict[Stratum, Failures]


class Study:
    """A cell's traffic and labels. No judge's labels ever speak for another's."""

    def __init__(self, traffic: Mapping[JudgeWeek, Traffic]) -> None:
        self.traffic = traffic
        series: dict[tuple[int, Stratum], dict[int, StratumWeek]] = defaultdict(dict)
        for (judge, week), one in traffic.items():
            if drafts := one.drafts:
                for stratum in Stratum:
                    series[judge, stratum][week] = StratumWeek(one.responses[stratum], drafts, one.labels[stratum])
        self._lenders = {
            (JudgeWeek(judge, week), stratum): [JudgeWeek(judge, lender) for lender in lenders(week, weeks)]
            for (judge, stratum), weeks in series.items()
            for week, one in weeks.items()
            if one.responses > 0
        }
        self._reached = {week for week in traffic if _spoken_for([self._failures(s, [week]) for s in KEPT + REPLACED])}

    def findings(self, weeks: Iterable[JudgeWeek]) -> Findings:
        """Estimate the figures of these weeks together, less those that no labels reach."""
        covered = [week for week in weeks if week in self._reached]
        strata = {stratum: self._failures(stratum, covered) for stratum in Stratum}
        kept, replaced, retries = ([strata[stratum] for stratum in kind] for kind in (KEPT, REPLACED, RETRIES))
        # A response that nothing is known of is guessed to be like the drafts that were replaced, and so to be no gain.
        guess = _rate(replaced) if _labels(replaced) else _rate(kept)

        def figure(parts: list[Failures], least: int) -> Interval | None:
            return total(parts, guess=guess) if _labels(parts) >= least and _spoken_for(parts) else None

        before, after = figure(replaced, LABELS_FOR_A_PART), figure(retries, LABELS_FOR_A_PART)
        net = total(replaced, retries, guess=guess) if before and after else None
        prevented, spoiled = _changes(before, after, net, _size(replaced)) if before and after and net else (None, None)
        first, delivered = (figure(kept + rest, LABELS_FOR_A_RATE) for rest in (replaced, retries))
        return Findings(
            covered=covered,
            drafts=sum(self.traffic[week].drafts for week in covered),
            first=first,
            # Else a guess at every retry could pass for a measured gain.
            delivered=delivered if after or not _size(retries) else None,
            net_prevented=net,
            prevented=prevented,
            spoiled=spoiled,
            caught_by_checks=figure([strata[Stratum.FAILED_A_CHECK]], LABELS_FOR_A_PART),
            caught_past_checks=figure([strata[Stratum.FLAGGED_PAST_CHECKS]], LABELS_FOR_A_PART),
            strata=strata,
        )

    def _failures(self, stratum: Stratum, weeks: Collection[JudgeWeek]) -> Failures:
        """Spread each week's responses over the labels that it uses, and estimate their failures all at once."""
        responses, factors = 0, defaultdict[JudgeWeek, float](float)
        for week in weeks:
            if lent := self._lenders.get((week, stratum)):
                responses += (size := self.traffic[week].responses[stratum])
                pool = [self.traffic[lender].labels[stratum] for lender in lent]
                if weight := sum(labels.known + labels.doubtful for labels in pool):
                    for lender in lent:
                        factors[lender] += size / weight
        own, borrowed = Labels(), Labels()
        for lender, factor in factors.items():
            (own if lender in weeks else borrowed).absorb(self.traffic[lender].labels[stratum], factor)
        return failures_among(responses, own, borrowed)


def _changes(before: Interval, after: Interval, net: Interval, replaced: float) -> tuple[Range, Range]:
    """Bound the failures prevented and the good drafts spoiled, by Fréchet's inequalities (1935).

    A draft and its retry are drawn apart, so the labels give each one's failure rate, but not how the two pair up.
    """
    prevented = Range(max(0, net.lower), min(before.upper, replaced - after.lower))
    return prevented, Range(max(0, -net.upper), min(after.upper, replaced - before.lower))


def _size(parts: Collection[Failures]) -> float:
    return sum(part.known + part.unknown for part in parts)


def _labels(parts: Collection[Failures]) -> float:
    return sum(part.labels for part in parts)


def _rate(parts: Collection[Failures]) -> float:
    return sum(part.measured.estimate for part in parts) / (sum(part.known for part in parts) or 1)


def _spoken_for(parts: Collection[Failures]) -> bool:
    return _size(parts) > 0 and sum(part.unknown for part in parts) <= MOST_UNKNOWN * _size(parts)

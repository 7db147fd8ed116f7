"""Which of a report's counts and rates fall short, by how much, and what would help. They explain; the gate decides."""

import math
from collections.abc import Iterator

import numpy as np

from certification.evidence.report import DimensionReport, Report, Shortfall
from certification.rules.gate import State, groups_are_short
from certification.rules.methods import Method
from certification.stats.bounds import LOG_THRESHOLD, Rate, log_evidence
from certification.stats.discrimination import Outcome
from core.prose import beside, count, percent, span
from judges.contracts.schema import Policy

MOST_LABELS = 100_000  # Beyond this, nobody would go on labelling.
# What each rate is called, what it counts, and what to study in order to improve it.
RATES = {
    "catch": ("catch rate", "failures caught", "its misses"),
    "false_rejection": ("false rejection", "good responses flagged", "its false rejections"),
    "fabrication_catch": ("catch of inventions", "inventions caught", "the probes that it passed"),
}


def shortfalls_of(report: Report, state: str, policy: Policy, method: Method, *, staged: bool) -> list[Shortfall]:
    """List what holds a candidacy in this state, the worst first."""
    if state == State.SOAKING and staged and (report.wanted or not report.soak.n):
        return []  # Its soak is the responses that it is asked to score, which its next step counts.
    if state in (State.SOAKING, State.SATURATED):
        return [*_saturations(report, policy), *_soak(report, policy, method)]
    if state not in (State.REVIEWING, State.REJECTED, State.INCONCLUSIVE):
        return []
    gaps = [gap for name, one in report.dimensions.items() for gap in _gaps(name, one, report, policy)]
    if state == State.REJECTED:
        gaps = [gap for gap in gaps if gap.refuted]
    found = [
        gap.explained(_remedy(gap, report, ended=state == State.INCONCLUSIVE))
        for gap in sorted(gaps, key=lambda gap: (not gap.refuted, -gap.size))
    ]
    return found + list(_too_few_labels(report, method) if state == State.REVIEWING else ())


def _saturations(report: Report, policy: Policy) -> Iterator[Shortfall]:
    for name, one in report.dimensions.items():
        if one.saturated == "mark":
            pile = f"Over {percent(policy.max_pile_up)} of the scores for {name!r} lie within a tenth of the scale"
            yield Shortfall(
                measure="pile_up",
                dimension=name,
                value=None,
                required=policy.max_pile_up,
                summary=f"{pile}, around the pass mark.",
                remedy="Noise decides such verdicts. Have the prompt say what each score means, or ask yes or no.",
            )
        elif one.saturated:
            verb, rarer = ("flags", one.flagged) if one.saturated == "ceiling" else ("passes", one.scored - one.flagged)
            share, bar = rarer / one.scored, policy.min_verdict_share
            found = f"{name!r} {verb} {rarer:,} of {one.scored:,} responses ({beside(share, bar)})"
            yield Shortfall(
                measure="verdict_share",
                dimension=name,
                value=share,
                required=bar,
                summary=f"{found}, and at least {percent(bar)} is needed.",
                remedy="More of the same traffic will not help. Change the prompt or the pass mark.",
            )


def _soak(report: Report, policy: Policy, method: Method) -> Iterator[Shortfall]:
    soak = report.soak
    if soak.unscored_share > policy.max_unscored:
        name, worst = max(report.dimensions.items(), key=lambda pair: pair[1].unscored)
        share, limit = beside(soak.unscored_share, policy.max_unscored), percent(policy.max_unscored)
        summary = f"{name!r} is unscored in {worst.unscored:,} of {soak.n:,} calls ({share}), and the limit is {limit}."
        remedy = "Check that the judge gives this score, under this name and on its scale."
        if policy.max_unscored:
            more = math.ceil(round(worst.unscored / policy.max_unscored, 6)) - soak.n
            remedy += f" Then {count(more, 'more scored call')} would bring the share down."
        figures = {"value": soak.unscored_share, "required": policy.max_unscored}
        yield Shortfall(measure="unscored", dimension=name, summary=summary, remedy=remedy, **figures)
    if groups_are_short(soak, method):
        remedy = "Only calls from new groups will help. A call with no group is a group of its own."
        yield _too_few("groups", soak.effective_groups, method.min_groups, "The calls amount to {}", "group", remedy)
    if soak.effective_n < soak.required_n:
        has, unit, remedy = "The soak has {}", "call", "Report more live calls, or import past ones."
        if soak.effective_n < soak.n:
            has, unit = f"The {count(soak.n, 'call is', 'calls are')} worth {{}}", "independent one"
            remedy = "Unscored calls do not count, and alike ones from one group count for less."
        yield _too_few("calls", soak.effective_n, soak.required_n, has, unit, remedy)
    if 0 < soak.days < policy.min_days:
        remedy = "Each day on which a live call is dated counts."
        yield _too_few("days", soak.days, policy.min_days, "The calls come from {}", "day", remedy)


def _too_few_labels(report: Report, method: Method) -> Iterator[Shortfall]:
    if not report.bridge and report.labels_counted < method.min_labels:
        remedy = "Nothing is decided on fewer. Only an unbroken run of the sample counts."
        yield _too_few("labels", report.labels_counted, method.min_labels, "The review counts {}", "response", remedy)


def _too_few(measure: str, value: float, required: int, has: str, unit: str, remedy: str) -> Shortfall:
    whole = math.floor(value)
    summary = f"{has.format(count(whole, unit))}, {required - whole:,} short of {required:,}."
    return Shortfall(measure=measure, dimension=None, value=value, required=required, summary=summary, remedy=remedy)


class Gap:
    """A rate against its bar. False rejection is turned over, so that for every rate more is better."""

    def __init__(self, measure: str, dimension: str, rate: Rate, bar: float) -> None:
        self.measure, self.dimension, self.rate, self.bar = measure, dimension, rate, bar
        self.is_limit = measure == "false_rejection"
        self.bound = rate.upper if self.is_limit else rate.lower
        self.size = self.bound - bar if self.is_limit else bar - self.bound
        self.refuted = rate.lower >= bar if self.is_limit else rate.upper <= bar
        self.right, self.right_needed = (rate.n - rate.k, 1 - bar) if self.is_limit else (rate.k, bar)

    def growth_needed(self) -> float:
        """Estimate how many times larger the sample must be to prove the rate, if the rate stays as it is."""
        n, proved = self.rate.n, 1 - self.bound if self.is_limit else self.bound
        # Where rows come in alike groups, the bound took this many times the evidence.
        effect = max(1.0, float(log_evidence(self.right, n, proved)) / LOG_THRESHOLD) if proved > 0 else 1.0
        times = np.geomspace(1, MOST_LABELS, 1200)
        enough = log_evidence(self.right * times, n * times, self.right_needed) >= effect * LOG_THRESHOLD
        return float(times[enough.argmax()]) if enough.any() else math.inf

    def explained(self, remedy: str) -> Shortfall:
        (name, counted, _), rate = RATES[self.measure], self.rate
        subject, bar = f"The {name} of {self.dimension!r}", percent(self.bar)
        range_is = f"{subject} is {span(rate.lower, rate.upper)} ({rate.k:,} of {rate.n:,} {counted})"
        if not rate.n:
            summary = f"{subject} is unknown: nothing that bears on it has been counted."
        elif self.refuted:
            summary = f"{range_is}, wholly {'over the limit of' if self.is_limit else 'under the required'} {bar}."
        else:
            end = f"end at {bar} or less" if self.is_limit else f"start at {bar} or more"
            summary = f"{range_is}. The range must {end}, and is {math.ceil(self.size * 1000) / 10:.1f} points off."
        figures = {"value": self.bound, "required": self.bar}
        return Shortfall(measure=self.measure, dimension=self.dimension, summary=summary, remedy=remedy, **figures)


def _gaps(name: str, dimension: DimensionReport, report: Report, policy: Policy) -> Iterator[Gap]:
    gaps = []
    if report.bounded and report.outcome != Outcome.PASSED:
        gaps.append(Gap("catch", name, dimension.catch, policy.min_catch))
        gaps.append(Gap("false_rejection", name, dimension.false_rejection, policy.max_false_rejection))
    if probes := dimension.probes:
        gaps.append(gap := Gap("fabrication_catch", name, probes.caught, policy.min_fabrication_catch))
        if probes.outcome == Outcome.REJECTED:
            gap.refuted = True  # Even if easier pairs have since been added.
    return (gap for gap in gaps if gap.size > 0)


def _remedy(gap: Gap, report: Report, *, ended: bool) -> str:
    """Say whether more evidence would help. While a review goes on, its forecast says how much."""
    improve = f"Study {RATES[gap.measure][2]}, and improve the judge."
    if gap.measure == "fabrication_catch":
        return f"More probes cannot undo that. {improve}" if gap.refuted else "Report more probe pairs."
    if gap.refuted:
        return f"More labels would not help. {improve}"
    if not gap.rate.n:
        return f"It needs responses that people {'pass' if gap.is_limit else 'fail'}."
    if gap.right <= gap.right_needed * gap.rate.n:
        so_far = f"At {beside(gap.rate.k / gap.rate.n, gap.bar)}{'' if ended else ' so far'}"
        return f"{so_far}, more labels are unlikely to prove it." + f" {improve}" * ended
    if not ended or report.bridge:
        return "More labels may prove it."
    if (labels := gap.growth_needed() * report.labels_counted) > MOST_LABELS:
        return f"It is so near the bar that it would take over {MOST_LABELS:,} labels. {improve}"
    return f"At this rate, about {10 * math.ceil(labels / 10):,} labels in all would prove it: raise max_labels."

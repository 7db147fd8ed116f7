"""A period's figures, as pages and routes give them."""

from typing import Literal

from pydantic import BaseModel, Field

from certification.stats.outcomes import Range, Stratum
from certification.stats.strata import Interval
from grants.outcomes.drafts import Counts, added
from grants.outcomes.periods import Period

Finding = Literal["not_reflecting", "too_few_labels", "prevents_failures", "no_gain_shown", "adds_failures"]
SIDES = ("producer", "judge")


class Limits(BaseModel):
    """95% limits."""

    lower: float
    upper: float


class Estimate(Limits):
    estimate: float


class Spent(BaseModel):
    producer: float | None = Field(description="On retries. Null if no call reported it.")
    judge: float | None = Field(description="On first drafts under a grant, and on retries.")
    total: float | None
    complete: bool = Field(description="Whether every call reported it. If not, the true total is higher.")


class CostOfAFix(BaseModel):
    """What was spent, over the failures prevented less the good drafts spoiled."""

    calls: Estimate
    seconds: Estimate | None
    cost: Estimate | None


class Checks(BaseModel):
    drafts: int = Field(description="First drafts that came with the results of code checks.")
    failed_a_check: int
    flagged_past_checks: int = Field(description="Those that passed every check, and that the judge flagged.")
    real_failures_caught_by_checks: Estimate | None
    real_failures_only_the_judge_caught: Estimate | None


class LabelCounts(BaseModel):
    first_drafts: int
    retries: int
    doubtful: int = Field(description="Drawn at random, but disputed, unchecked or imported. Bounded both ways.")


class Figures(BaseModel):
    """An estimate is null where people's random labels are too few."""

    finding: Finding
    first_drafts: int
    measured_drafts: int = Field(description="Those in the weeks that labels reach. Estimates speak for these.")
    left_out: int = Field(description="Live first drafts that no random draw can reach. They count in costs alone.")
    picked: int = Field(description="Of those, the ones that a judging policy picked.")
    flagged: int
    sent_back: int
    replaced: int
    unresolved: int
    labels: LabelCounts
    first_draft_failure_rate: Estimate | None
    delivered_failure_rate: Estimate | None
    net_failures_prevented: Estimate | None
    failures_prevented: Limits | None
    good_drafts_spoiled: Limits | None
    checks: Checks | None
    added_calls: Spent
    added_seconds: Spent
    added_cost: Spent
    one_real_fix: CostOfAFix | None = Field(description="Null unless the labels show a gain.")


def figures_of(period: Period) -> Figures:
    counts, finding = added(period.counts), _finding(period)
    return Figures(
        finding=finding,
        first_drafts=counts["drafts"],
        measured_drafts=period.measured.get("drafts", 0) if period.first else 0,
        left_out=counts["left_out"],
        picked=counts["picked"],
        flagged=counts[Stratum.FLAGGED] + counts[Stratum.FLAGGED_REPLACED],
        sent_back=counts["sent_back"],
        replaced=counts["replaced"],
        unresolved=counts["unresolved"],
        labels=LabelCounts(
            first_drafts=counts["labels.drafts"], retries=counts["labels.retries"], doubtful=counts["labels.doubtful"]
        ),
        first_draft_failure_rate=_estimate(period.first),
        delivered_failure_rate=_estimate(period.delivered),
        net_failures_prevented=_estimate(period.net_prevented),
        failures_prevented=_limits(period.prevented),
        good_drafts_spoiled=_limits(period.spoiled),
        checks=_checks(period, counts) if counts["checked"] else None,
        added_calls=_spent(counts, "calls"),
        added_seconds=_spent(counts, "seconds"),
        added_cost=_spent(counts, "cost"),
        one_real_fix=_cost_of_a_fix(period) if finding == "prevents_failures" else None,
    )


def _finding(period: Period) -> Finding:
    if not period.counts.get("sent_back"):
        return "not_reflecting"
    if (net := period.net_prevented) is None:
        return "too_few_labels"
    return "prevents_failures" if net.lower > 0 else "adds_failures" if net.upper < 0 else "no_gain_shown"


def _checks(period: Period, counts: Counts) -> Checks:
    return Checks(
        drafts=counts["checked"],
        failed_a_check=counts[Stratum.FAILED_A_CHECK],
        flagged_past_checks=counts[Stratum.FLAGGED_PAST_CHECKS],
        real_failures_caught_by_checks=_estimate(period.caught_by_checks),
        real_failures_only_the_judge_caught=_estimate(period.caught_past_checks),
    )


def _spent(counts: Counts, what: str) -> Spent:
    calls = {side: counts[f"{side}.calls"] for side in SIDES}
    reported = calls if what == "calls" else {side: counts[f"{side}.{what}.reported"] for side in SIDES}
    amounts = {side: round(counts[f"{side}.{what}"], 9) for side in SIDES if reported[side] or not calls[side]}
    known = any(reported.values()) or not any(calls.values())
    total = round(sum(amounts.values()), 9) if known else None
    return Spent(producer=amounts.get("producer"), judge=amounts.get("judge"), total=total, complete=reported == calls)


def _cost_of_a_fix(period: Period) -> CostOfAFix:
    assert period.net_prevented is not None
    fixes, fewest, most = period.net_prevented
    spent = {what: _spent(added(period.measured), what).total for what in CostOfAFix.model_fields}
    each = {
        what: None if total is None else Estimate(estimate=total / fixes, lower=total / most, upper=total / fewest)
        for what, total in spent.items()
    }
    return CostOfAFix.model_validate(each)


def _estimate(interval: Interval | None) -> Estimate | None:
    return interval and Estimate(**interval._asdict())


def _limits(limits: Range | None) -> Limits | None:
    return limits and Limits(**limits._asdict())

"""How often the gate and monitoring are wrong, and what they cost in labels. Seeded: every run agrees."""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
from statsmodels.stats.proportion import proportion_confint

from benchmarks.judges import (
    BARS,
    GOOD,
    GOOD_AMID_RARE_FAILURES,
    ON_THE_BAR,
    POLICY,
    Judge,
    Rng,
    with_hard_items,
    with_slips,
)
from benchmarks.results import Result, publish
from certification.rules.methods import METHODS, NEWEST
from certification.rules.pace import Error
from certification.stats.detection import alarm_at
from certification.stats.discrimination import Outcome, Sample, Truth, running_counts
from certification.stats.forecast import forecast
from certification.stats.groups import likeness, running_design_effect

Frames = Callable[[Judge, Rng], Sample]
Rule = Callable[[Sample], bool]


def gate(sample: Sample) -> bool:
    return NEWEST.decide(sample, BARS).outcome == Outcome.PASSED


def method_one(sample: Sample) -> bool:
    return METHODS[1].decide(sample, BARS).outcome == Outcome.PASSED


def reread_wilson(sample: Sample) -> bool:
    """A one-sided 95% Wilson bound, read after every label."""
    catch, wrong = running_counts(sample.first(BARS.max_labels), disputes_against=True)
    lower = proportion_confint(catch.k, np.maximum(catch.n, 1), alpha=0.1, method="wilson")[0]
    upper = proportion_confint(wrong.k, np.maximum(wrong.n, 1), alpha=0.1, method="wilson")[1]
    return bool(((lower >= BARS.min_catch) & (upper <= BARS.max_false_rejection))[NEWEST.min_labels - 1 :].any())


def label_100(sample: Sample) -> bool:
    catch, wrong = (one.k[99, 0] / one.n[99, 0] for one in running_counts(sample, disputes_against=True))
    return bool(catch >= BARS.min_catch and wrong <= BARS.max_false_rejection)


def unsure(judge: Judge, rng: Rng) -> Sample:
    return with_hard_items(judge.frame(rng), rng, as_=Truth.DISPUTED, rate=0.005)


def skipped(judge: Judge, rng: Rng) -> Sample:
    return with_hard_items(judge.frame(rng), rng, as_=Truth.UNLABELLED, rate=0.001)


def slipping(judge: Judge, rng: Rng) -> Sample:
    return with_slips(judge.frame(rng), rng, checked=True)[0]


def three_dimensions(judge: Judge, rng: Rng) -> Sample:
    frames = [one.frame(rng) for one in (judge, Judge(0.99, 0.01), Judge(0.99, 0.01))]
    return Sample(np.hstack([one.flagged for one in frames]), np.hstack([one.truth for one in frames]))


def clustered(group: int, alike: float) -> Frames:
    return lambda judge, rng: judge.clustered_frame(rng, group=group, alike=alike)


def false_certification(runs: int, rng: Rng) -> Iterator[Result]:
    cases: list[tuple[str, Frames, Rule, float | None]] = [
        ("the gate", Judge.frame, gate, 0.05),
        ("a re-read Wilson bound instead", Judge.frame, reread_wilson, None),
        ("100 labels and the estimate instead", Judge.frame, label_100, None),
        ("groups of 5, correlation 0.3", clustered(5, 0.3), gate, 0.05),
        ("groups of 20, correlation 0.2", clustered(20, 0.2), gate, 0.05),
        ("groups of 20, correlation 0.2, under method 1", clustered(20, 0.2), method_one, None),
        ("groups of 20, correlation 0.5", clustered(20, 0.5), gate, 0.07),
        ("unsure answers", unsure, gate, 0.05),
        ("skipped items", skipped, gate, 0.05),
        ("reviewers who slip, with failures checked", slipping, gate, 0.05),
        ("3 dimensions", three_dimensions, gate, 0.05),
    ]
    for name, frames, rule, target in cases:
        shares = [float(np.mean([rule(frames(judge, rng)) for _ in range(runs)])) for judge in ON_THE_BAR.values()]
        detail = "on the catch bar {:.1%}, on the false-rejection bar {:.1%}".format(*shares)
        yield Result(f"False certification: {name}", max(shares), ".1%", at_most=target, detail=detail)


def group_warnings(runs: int, rng: Rng) -> Iterator[Result]:
    for alike, target in ((0.2, None), (0.3, None), (0.5, 0.95)):
        frames = (
            judge.clustered_frame(rng, group=20, alike=alike) for judge in ON_THE_BAR.values() for _ in range(runs)
        )
        warned = np.mean([_soak_design_effect(frame) >= NEWEST.risky_design_effect for frame in frames])
        yield Result(f"The cell warns of groups of 20, correlation {alike}", float(warned), ".0%", at_least=target)


def _soak_design_effect(frame: Sample) -> float:
    if frame.groups is None:
        return 1.0
    flagged, every = (np.cumsum(one, axis=0, dtype=np.int32) for one in (frame.flagged, np.ones_like(frame.flagged)))
    return float(running_design_effect(flagged, every, frame.groups)[-1, 0])


def labels_needed(runs: int, rng: Rng) -> Iterator[Result]:
    for name, judge, outcome, target in [
        ("certify: 30% failures, catch 0.92, false rejection 0.04", GOOD, Outcome.PASSED, 115),
        ("reject a self-reviewer that catches 9%", Judge(0.09, 0.02), Outcome.REJECTED, 55),
        ("certify: 5% failures, catch 0.85, false rejection 0.04", Judge(0.85, 0.04, 0.05), Outcome.PASSED, None),
    ]:
        reviews = [judge.review(rng) for _ in range(runs)]
        labels = [review.counted if review.outcome == outcome else np.inf for review in reviews]
        detail = f"{np.isfinite(labels).mean():.0%} end so within the budget"
        yield Result(f"Median labels to {name}", float(np.median(labels)), ".0f", at_most=target, detail=detail)


def slips(runs: int, rng: Rng) -> Iterator[Result]:
    case = "8% failures, catch 0.92, false rejection 0.03, reviewers who slip"
    yield Result(f"Certified with one reviewer: {case}", np.isfinite(_cost_with_slips(runs, rng, False)).mean(), ".0%")
    costs = _cost_with_slips(runs, rng, True)
    yield Result("Certified with failures checked: the same", np.isfinite(costs).mean(), ".0%", at_least=0.95)
    yield Result("Its median labels, with the checks and settlements", float(np.median(costs)), ".0f", at_most=380)


def _cost_with_slips(runs: int, rng: Rng, checked: bool) -> list[float]:
    """Give the labels that each review took to certify, or infinity where it did not."""
    costs = []
    for _ in range(runs):
        sample, cost = with_slips(GOOD_AMID_RARE_FAILURES.frame(rng), rng, checked=checked)
        outcome, counted = NEWEST.decide(sample, BARS)
        costs.append(float(cost[:counted].sum()) if outcome == Outcome.PASSED else np.inf)
    return costs


def forecast_coverage(runs: int, rng: Rng) -> Iterator[Result]:
    """Over judges drawn evenly from wide ranges, which are not the forecast's own prior."""
    cases: list[tuple[str, int, Frames]] = [
        ("after 0 labels", 0, Judge.frame),
        ("after 50 labels", 50, Judge.frame),
        ("after 50 labels, in groups of 20, correlation 0.2", 50, clustered(20, 0.2)),
    ]
    for when, labelled, frames in cases:
        inside: list[bool] = []
        while len(inside) < runs:
            frame = frames(Judge(rng.uniform(0.4, 0.98), rng.uniform(0.01, 0.2), rng.uniform(0.05, 0.5)), rng)
            if (needed := NEWEST.decide(frame, BARS).counted - labelled) > 0:
                n = len(frame.flagged)
                counted = frame.first(labelled)._replace(likeness=likeness(_soak_design_effect(frame), n))
                counts = [(int(frame.flagged.sum()), n)]
                guess = forecast(counted, flag_counts=counts, standings=NEWEST.standings, bars=BARS, rng=rng)
                inside.append(guess.low <= needed <= guess.high)
        name = f"Forecast: the true count is in its 80% range, {when}"
        yield Result(name, float(np.mean(inside)), ".1%", at_least=0.7, at_most=0.9)


def monitoring(runs: int, rng: Rng) -> Iterator[Result]:
    """In checks. `benchmarks.year` measures the days, and how often a sound judge is revoked."""
    for name, error, target in [
        ("Catch falls from 0.9 to 0.4: median failing responses reviewed", Error.MISSES, 45),
        ("Bad share of passed retries rises from 0.1 to 0.6: median reviewed", Error.GAMING, 32),
    ]:
        sound = 100
        errors = rng.random((runs, sound + 300)) < np.repeat([0.1, 0.6], [sound, 300])
        alarms = (alarm_at(errors, error.bar(POLICY), one.monitoring.revokes_at[error]) for one in (NEWEST, METHODS[1]))
        ours, before = (float(np.median(np.where(at, at - sound, np.inf))) for at in alarms)
        yield Result(name, ours, ".0f", at_most=target, detail=f"{before:.0f} under method 1")


def carry_over(runs: int, rng: Rng) -> Iterator[Result]:
    """The new model's errors are independent of the old one's, which is the dearer case."""
    extra, worse_passes = [], []
    for _ in range(runs):
        flagged, truth, *_ = GOOD.frame(rng)
        fails, first = truth == Truth.FAIL, NEWEST.decide(Sample(flagged, truth), BARS).counted
        extra.append(max(0, NEWEST.decide(Sample(GOOD.flags(fails, rng), truth), BARS).counted - first) / first)
        worse_passes.append([gate(Sample(judge.flags(fails, rng), truth)) for judge in ON_THE_BAR.values()])
    spread = "75th percentile {:.0%}, 90th {:.0%}".format(*np.quantile(extra, [0.75, 0.9]))
    name = "New reviews to recertify an equal model, as a share of the first: median"
    yield Result(name, float(np.median(extra)), ".0%", at_most=0.1, detail=spread)
    share = float(np.mean(worse_passes, axis=0).max())
    yield Result("A model on the bar that inherits a frame is certified", share, ".1%", at_most=0.05)


# Each measure with its share of the runs: a forecast costs far more than a review.
MEASURES = {
    false_certification: 1.0,
    group_warnings: 0.1,
    labels_needed: 1.0,
    slips: 1.0,
    forecast_coverage: 0.1,
    monitoring: 0.2,
    carry_over: 1.0,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    publish(r for measure, share in MEASURES.items() for r in measure(round(runs * share), np.random.default_rng(1)))


if __name__ == "__main__":
    main()

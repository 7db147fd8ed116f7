"""How often the gate and monitoring are wrong, and what they cost in labels. Seeded: every run agrees."""

import argparse
from collections.abc import Callable, Iterator

import numpy as np
from statsmodels.stats.proportion import proportion_confint

from benchmarks.judges import BARS, GOOD, ON_THE_BAR, POLICY, Judge, with_hard_items
from benchmarks.results import Result, publish
from certification.rules.methods import NEWEST
from certification.stats.detection import alarm_at
from certification.stats.discrimination import Flags, Outcome, Sample, Truth, Truths, running_counts
from certification.stats.forecast import forecast

Rng = np.random.Generator
Frames = Callable[[Judge, Rng], tuple[Flags, Truths]]
Rule = Callable[[Flags, Truths], bool]


def gate(flagged: Flags, truth: Truths) -> bool:
    return NEWEST.decide(Sample(flagged, truth), BARS).outcome == Outcome.PASSED


def reread_wilson(flagged: Flags, truth: Truths) -> bool:
    """A one-sided 95% Wilson bound, read after every label."""
    budget = slice(BARS.max_labels)
    caught, failed, wrong, passed = running_counts(Sample(flagged[budget], truth[budget]), disputes_against=True)
    lower = proportion_confint(caught, np.maximum(failed, 1), alpha=0.1, method="wilson")[0]
    upper = proportion_confint(wrong, np.maximum(passed, 1), alpha=0.1, method="wilson")[1]
    return bool(((lower >= BARS.min_catch) & (upper <= BARS.max_false_rejection))[NEWEST.min_labels - 1 :].any())


def label_100(flagged: Flags, truth: Truths) -> bool:
    caught, failed, wrong, passed = (c[99, 0] for c in running_counts(Sample(flagged, truth), disputes_against=True))
    return bool(caught / failed >= BARS.min_catch and wrong / passed <= BARS.max_false_rejection)


def unsure(judge: Judge, rng: Rng) -> tuple[Flags, Truths]:
    flagged, truth = judge.frame(rng)
    return flagged, with_hard_items(flagged, truth, rng, as_=Truth.DISPUTED, rate=0.005)


def skipped(judge: Judge, rng: Rng) -> tuple[Flags, Truths]:
    flagged, truth = judge.frame(rng)
    return flagged, with_hard_items(flagged, truth, rng, as_=Truth.UNLABELLED, rate=0.001)


def three_dimensions(judge: Judge, rng: Rng) -> tuple[Flags, Truths]:
    flags, truths = zip(*(one.frame(rng) for one in (judge, Judge(0.99, 0.01), Judge(0.99, 0.01))), strict=True)
    return np.hstack(flags), np.hstack(truths)


def clustered(group: int, alike: float) -> Frames:
    return lambda judge, rng: judge.clustered_frame(rng, group=group, alike=alike)


def false_certification(runs: int, rng: Rng) -> Iterator[Result]:
    cases: list[tuple[str, Frames, Rule, float | None]] = [
        ("the gate", Judge.frame, gate, 0.05),
        ("a re-read Wilson bound instead", Judge.frame, reread_wilson, None),
        ("100 labels and the estimate instead", Judge.frame, label_100, None),
        ("groups of 5, correlation 0.3", clustered(5, 0.3), gate, 0.05),
        ("groups of 20, correlation 0.2", clustered(20, 0.2), gate, 0.05),
        ("unsure answers", unsure, gate, 0.05),
        ("skipped items", skipped, gate, 0.05),
        ("3 dimensions", three_dimensions, gate, 0.05),
    ]
    for name, frames, rule, target in cases:
        shares = [float(np.mean([rule(*frames(judge, rng)) for _ in range(runs)])) for judge in ON_THE_BAR.values()]
        detail = "on the catch bar {:.1%}, on the false-rejection bar {:.1%}".format(*shares)
        yield Result(f"False certification: {name}", max(shares), ".1%", at_most=target, detail=detail)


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


def forecast_coverage(runs: int, rng: Rng) -> Iterator[Result]:
    """Over judges drawn evenly from wide ranges, which are not the forecast's own prior."""
    for labelled in (0, 50):
        inside: list[bool] = []
        while len(inside) < runs:
            judge = Judge(rng.uniform(0.4, 0.98), rng.uniform(0.01, 0.2), rng.uniform(0.05, 0.5))
            flagged, truth = judge.frame(rng)
            if (needed := NEWEST.decide(Sample(flagged, truth), BARS).counted - labelled) > 0:
                counts = [(int(flagged.sum()), len(flagged))]
                guess = forecast(
                    Sample(flagged, truth).first(labelled),
                    standings=NEWEST.standings,
                    flag_counts=counts,
                    bars=BARS,
                    rng=rng,
                )
                inside.append(guess.low <= needed <= guess.high)
        name = f"Forecast: the true count is in its 80% range, after {labelled} labels"
        yield Result(name, float(np.mean(inside)), ".1%", at_least=0.7, at_most=0.9)


def monitoring(runs: int, rng: Rng) -> Iterator[Result]:
    for name, bar, before, after, target in [
        ("Catch falls from 0.9 to 0.4: median failing responses reviewed", 1 - POLICY.min_catch, 0.1, 0.6, 45),
        ("Bad share of passed retries rises from 0.1 to 0.6: median reviewed", POLICY.max_gamed, 0.1, 0.6, 32),
    ]:
        sound = 100
        alarms = alarm_at(rng.random((runs, sound + 300)) < np.repeat([before, after], [sound, 300]), bar)
        yield Result(name, float(np.median(np.where(alarms, alarms - sound, np.inf))), ".0f", at_most=target)
    revoked = np.mean([_revoked_within_a_year(Judge(0.85, 0.07), rng) for _ in range(runs)])
    yield Result("A sound judge with 3 dimensions is revoked within a year", float(revoked), ".1%", at_most=0.02)


def _revoked_within_a_year(judge: Judge, rng: Rng) -> bool:
    checks = 365 * POLICY.monitor_per_day
    alarms = [alarm_at(rng.random(checks) < 0.1, POLICY.max_gamed)]
    for _ in range(3):
        flagged, truth = judge.frame(rng, checks)
        alarms.append(alarm_at(~flagged[truth == Truth.FAIL], 1 - POLICY.min_catch))
        alarms.append(alarm_at(flagged[truth == Truth.PASS], POLICY.max_false_rejection))
    return any(alarms)


def carry_over(runs: int, rng: Rng) -> Iterator[Result]:
    """The new model's errors are independent of the old one's, which is the dearer case."""
    extra, worse_passes = [], []
    for _ in range(runs):
        flagged, truth = GOOD.frame(rng)
        fails, first = truth == Truth.FAIL, NEWEST.decide(Sample(flagged, truth), BARS).counted
        extra.append(max(0, NEWEST.decide(Sample(GOOD.flags(fails, rng), truth), BARS).counted - first) / first)
        worse_passes.append([gate(judge.flags(fails, rng), truth) for judge in ON_THE_BAR.values()])
    spread = "75th percentile {:.0%}, 90th {:.0%}".format(*np.quantile(extra, [0.75, 0.9]))
    name = "New reviews to recertify an equal model, as a share of the first: median"
    yield Result(name, float(np.median(extra)), ".0%", at_most=0.1, detail=spread)
    share = float(np.mean(worse_passes, axis=0).max())
    yield Result("A model on the bar that inherits a frame is certified", share, ".1%", at_most=0.05)


# Each measure with its share of the runs: a forecast or a simulated year costs far more than a review.
MEASURES = {false_certification: 1.0, labels_needed: 1.0, forecast_coverage: 0.1, monitoring: 0.2, carry_over: 1.0}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000)
    runs = parser.parse_args().runs
    publish(r for measure, share in MEASURES.items() for r in measure(round(runs * share), np.random.default_rng(1)))


if __name__ == "__main__":
    main()

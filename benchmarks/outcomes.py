"""Whether the outcome figures' intervals hold: in a seeded simulation, and on real judges' tables.

FOLDER, if given, holds summhay/ and nq301/, each with calls.csv and contract.yaml. docs/measurements.md has the method.
"""

import argparse
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from benchmarks.published import TABLES, load
from benchmarks.results import Result, publish
from benchmarks.sites import scratch_site
from certification.rules.methods import NEWEST
from certification.stats.discrimination import Bars, Flags, Sample
from certification.stats.outcomes import JudgeWeek, Stratum, Study, Traffic
from certification.stats.strata import Interval, Labels, failures_among

RUNS, WEEKS, SOAK_WEEKS, LABELS = 1000, 12, 2, 200
COVERAGE = 0.93
FEWEST_SHOWN = 0.25  # Of runs. A figure that is shown less often than this is too seldom seen to be judged by itself.
FIGURES = ("first", "delivered", "net_prevented", "prevented", "spoiled", "caught_by_checks", "caught_past_checks")


@dataclass(frozen=True)
class Regime:
    """A producer, its judge and the spot checks. Each is one number, or one for each week."""

    drafts: ArrayLike = 300  # A day.
    failures: ArrayLike = 0.08
    catch: ArrayLike = 0.92
    false_rejection: ArrayLike = 0.03
    retry_passes: ArrayLike = 0.8
    still_bad: ArrayLike = 0.1  # Of the passed retries of bad drafts.
    spoils: ArrayLike = 0.05  # Of the passed retries of good ones.
    draft_checks: ArrayLike = 3  # A day.
    retry_checks: ArrayLike = 2
    disputed: ArrayLike = 0  # Of the labels on failures.

    def in_week(self, week: int) -> dict[str, float]:
        return {name: float(np.broadcast_to(value, WEEKS)[week]) for name, value in vars(self).items()}


def step(before: float, after: float) -> NDArray[np.float64]:
    return np.where(np.arange(WEEKS) < 7, before, after)


COMMON = Regime(failures=0.3, catch=0.85, false_rejection=0.07)
REGIMES = {
    "8% failures, quiet pace": Regime(),
    "30% failures": COMMON,
    "Rare failures: 2%": Regime(failures=0.02, false_rejection=0.02),
    "Few labels: one draft and one retry a day": replace(COMMON, draft_checks=1, retry_checks=1),
    "Many labels: 30 and 20 a day": Regime(draft_checks=30, retry_checks=20),
    "Thin traffic: 10 drafts a day": replace(COMMON, drafts=10),
    "A fifth of failures in dispute": replace(COMMON, disputed=0.2),
    "Failures climb from 4% to 30%": Regime(failures=np.linspace(0.04, 0.3, WEEKS)),
    "Failures drop from 30% to 4% at once": Regime(failures=step(0.3, 0.04)),
    "Failures, traffic and pace all jump": Regime(
        failures=step(0.05, 0.25), drafts=step(100, 1000), draft_checks=np.where(np.arange(WEEKS) == 7, 30, 3)
    ),
    "Catch decays from 0.92 to 0.4": replace(COMMON, catch=np.linspace(0.92, 0.4, WEEKS)),
    "Catch falls to 0.4 at once": replace(COMMON, catch=step(0.92, 0.4)),
    "False rejections jump from 0.03 to 0.12": Regime(false_rejection=step(0.03, 0.12)),
    "Bad passed retries jump from 0.1 to 0.5": replace(COMMON, still_bad=step(0.1, 0.5)),
    "The producer starts to game the judge": replace(COMMON, still_bad=step(0.1, 1)),
}
GAMED = {
    f"{failures:.0%} failures": Regime(failures=failures, retry_passes=1, still_bad=1, spoils=0)
    for failures in (0.08, 0.3)
}


@dataclass
class Week:
    """A week's first drafts, a day at a time, with the truth of each."""

    bad: Flags
    flagged: Flags
    fails_check: Flags
    replaced: Flags
    retry_bad: Flags

    @classmethod
    def of(cls, now: dict[str, float], rng: np.random.Generator, *, granted: bool) -> "Week":
        luck = rng.random((5, 7, int(now["drafts"])))
        bad = luck[0] < now["failures"]
        flagged = luck[1] < np.where(bad, now["catch"], now["false_rejection"])
        # A draft that was sound all along is the harder to mend, so those that are replaced are not like the rest.
        replaced = flagged & (luck[2] < now["retry_passes"] * np.where(bad, 1, 0.7)) & granted
        retry_bad = luck[3] < np.where(bad, now["still_bad"], now["spoils"])
        return cls(bad, flagged, luck[4] < np.where(bad, 0.3, 0.01), replaced, retry_bad)

    def strata(self) -> dict[Stratum, Flags]:
        return {
            Stratum.PASSED: ~self.flagged,
            Stratum.FLAGGED: self.flagged & ~self.replaced,
            Stratum.FLAGGED_REPLACED: self.replaced,
            Stratum.FAILED_A_CHECK: self.fails_check,
            Stratum.FLAGGED_PAST_CHECKS: self.flagged & ~self.fails_check,
        }

    def truth(self) -> NDArray[np.int64]:
        """Count the true values of FIGURES."""
        prevented, spoiled = self.replaced & self.bad & ~self.retry_bad, self.replaced & ~self.bad & self.retry_bad
        delivered, caught = np.where(self.replaced, self.retry_bad, self.bad), self.bad & self.flagged
        net, by_checks = 1 * prevented - spoiled, self.bad & self.fails_check
        counted = [self.bad, delivered, net, prevented, spoiled, by_checks, caught & ~by_checks]
        return np.array([one.sum() for one in counted])


def simulate(regime: Regime, rng: np.random.Generator) -> tuple[Study, NDArray[np.int64]]:
    """Run a soak, a frame that stops when the gate decides, and spot checks. Returns each week's truth too."""
    weeks = [Week.of(regime.in_week(at), rng, granted=at >= SOAK_WEEKS) for at in range(WEEKS)]
    framed, traffic = _frame(weeks[:SOAK_WEEKS], rng), {}
    for at, week in enumerate(weeks):
        now, strata, granted = regime.in_week(at), week.strata(), at >= SOAK_WEEKS
        drafts = _first_of_each_day(np.ones_like(week.bad), now["draft_checks"]) if granted else framed[at]
        one = traffic[JudgeWeek(0, at)] = Traffic(Counter({name: int(held.sum()) for name, held in strata.items()}))
        one.responses[Stratum.PASSED_RETRY] = one.responses[Stratum.FLAGGED_REPLACED]
        samples = [(name, drafts * held, week.bad) for name, held in strata.items()]
        samples.append((Stratum.PASSED_RETRY, _first_of_each_day(week.replaced, now["retry_checks"]), week.retry_bad))
        for name, weights, bad in samples:
            for weight, failed in zip(weights[weights > 0].tolist(), bad[weights > 0].tolist(), strict=True):
                one.labels[name].add(None if failed and rng.random() < now["disputed"] else failed, weight)
    return Study(traffic), np.array([week.truth() for week in weeks])


def _first_of_each_day(among: Flags, checks: float) -> NDArray[np.float64]:
    """Give the weights of each day's spot checks. Drafts are made in random order, so the first are a fair sample."""
    drawn = among & (among.cumsum(axis=1) <= checks)
    return np.asarray(drawn * among.sum(axis=1, keepdims=True) / np.maximum(1, drawn.sum(axis=1, keepdims=True)))


def _frame(soak: list[Week], rng: np.random.Generator) -> NDArray[np.float64]:
    bad, flagged = np.array([week.bad for week in soak]), np.array([week.flagged for week in soak])
    order = rng.permutation(bad.size)[:1000]
    sample = Sample(flagged.reshape(-1, 1)[order], bad.reshape(-1, 1)[order].astype(np.int8))
    counted, weights = NEWEST.decide(sample, Bars(0.7, 0.15, 1000)).counted, np.zeros(bad.size)
    weights[order[:counted]] = bad.size / counted
    return weights.reshape(bad.shape)


def trials(regime: Regime, runs: int, rng: np.random.Generator) -> dict[tuple[str, int | None], list[bool]]:
    """Say whether the interval held the truth, each time that a figure was shown for a week or the whole period."""
    held = defaultdict(list)
    for _ in range(runs):
        study, truth = simulate(regime, rng)
        for week in (None, *range(WEEKS)):
            found = study.findings(study.traffic if week is None else [JudgeWeek(0, week)])
            for figure, true in zip(FIGURES, truth[[at for _, at in found.covered]].sum(axis=0), strict=True):
                if limits := getattr(found, figure):
                    held[figure, week].append(limits.lower <= true <= limits.upper)
    return held


def coverage(name: str, regime: Regime, runs: int, rng: np.random.Generator) -> Result:
    """Find the interval that covers the truth least often, among every figure of every week and of the whole period."""
    held = trials(regime, runs, rng)
    covers = {key: np.mean(hits) for key, hits in held.items() if len(hits) >= FEWEST_SHOWN * runs}
    whole = min(share for (_, week), share in covers.items() if week is None)
    weekly = np.mean([hit for (_, week), hits in held.items() if week is not None for hit in hits])
    gain = len(held["net_prevented", None]) / runs
    detail = f"whole period {whole:.1%}; weeks on average {weekly:.1%}; the gain has a figure in {gain:.0%}"
    return Result(name, float(min(covers.values())), ".1%", COVERAGE, detail=detail)


def gains_claimed(regime: Regime, runs: int, rng: np.random.Generator) -> tuple[float, float]:
    """Give the share of runs whose interval for the whole period's gain lies over zero, and the mean estimate."""
    studies = (simulate(regime, rng)[0] for _ in range(runs))
    found = [study.findings(study.traffic) for study in studies]
    gains = [one.net_prevented.over(one.drafts) for one in found if one.net_prevented]
    return sum(gain.lower > 0 for gain in gains) / runs, float(np.mean([gain.estimate for gain in gains]))


def gaming(runs: int, rng: np.random.Generator) -> Iterator[Result]:
    for name, regime in GAMED.items():
        claimed, mean = gains_claimed(regime, runs, rng)
        detail = f"mean estimate {100 * mean:+.2f} points; the judge passes every retry"
        yield Result(
            f"A gain is shown for a producer that games the judge, {name}", claimed, ".1%", None, 0.025, detail
        )
    claimed, mean = gains_claimed(Regime(), runs, rng)
    detail = f"mean estimate {100 * mean:+.2f} points"
    yield Result("A gain is shown for an honest producer, 8% failures", claimed, ".1%", 0.8, detail=detail)


def corrected(flagged: Flags, failed: Flags, drawn: NDArray[np.int64]) -> Interval:
    """Estimate a table's failure rate from the labels of the rows that are `drawn`."""
    table = Traffic(Counter({Stratum.FLAGGED: int(flagged.sum()), Stratum.PASSED: int((~flagged).sum())}))
    for row in drawn:
        table.labels[Stratum.FLAGGED if flagged[row] else Stratum.PASSED].add(bool(failed[row]))
    first = Study({JudgeWeek(0, 0): table}).findings([JudgeWeek(0, 0)]).first
    assert first is not None
    return first.over(len(failed))


def labels_alone(failed: Flags) -> Interval:
    bad, good = int(failed.sum()), int((~failed).sum())
    return failures_among(len(failed), Labels(bad, good, 0, bad, good)).measured.over(len(failed))


def on_tables(folder: Path, runs: int, rng: np.random.Generator) -> Iterator[Result]:
    for judge in (judge for table in TABLES for judge in load(folder / table)):
        _, flagged, failed = judge.verdicts()
        draws = [rng.permutation(len(failed))[:LABELS] for _ in range(runs)]
        estimate, lower, upper = np.array([corrected(flagged, failed, drawn) for drawn in draws]).T
        alone, true = np.array([labels_alone(failed[drawn]) for drawn in draws]), failed.mean()
        width, wider = np.mean(upper - lower), np.mean(alone[:, 2] - alone[:, 1])
        detail = (
            f"true {true:.1%}, flagged {flagged.mean():.1%}, corrected {estimate.mean():.1%} ± {estimate.std():.1%}; "
            f"width {100 * width:.1f} points against {100 * wider:.1f}, or {width / wider:.2f}"
        )
        name, held = f"{judge.cell.identity.model} on {judge.cell.surface.name}", (lower <= true) & (true <= upper)
        yield Result(f"{name}: {LABELS} labels cover the table's rate", held.mean(), ".1%", COVERAGE, detail=detail)


def measure(folder: Path | None, runs: int) -> Iterator[Result]:
    for seed, (name, regime) in enumerate(REGIMES.items()):
        yield coverage(name, regime, runs, np.random.default_rng(seed))
    yield from gaming(runs, np.random.default_rng(1))
    if folder:
        with scratch_site():
            yield from on_tables(folder, runs, np.random.default_rng(1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=RUNS)
    publish(measure(**vars(parser.parse_args())))


if __name__ == "__main__":
    main()

"""How often a successor that is not good enough is certified, and what a good one costs. Seeded: every run agrees.

A judge errs on a response when a normal score passes a threshold. That score correlates from one version of the judge
to the next, so versions make many of the same mistakes.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri

from benchmarks.judges import BARS, GOOD, GOOD_AMID_RARE_FAILURES, ON_THE_BAR, POLICY, Judge, Rng
from benchmarks.results import Result, publish
from certification.rules.bridge import Bridge, Changes, is_cheaper_than_a_frame
from certification.rules.methods import NEWEST
from certification.stats.bridge import COMPANIONS_A_ROW, log_evidence
from certification.stats.discrimination import Outcome, Sample

SPOT_CHECKS_A_MONTH = 90
MONTHS_THAT_ROWS_LAST = 3
GROUPS = 100

# (k, n, gained, lost, bar) and log E, as another program worked them out.
KNOWN_EVIDENCE = {
    (28, 30, 0, 0, 0.7): 4.0879,
    (28, 30, 2, 2, 0.7): 3.8491,
    (28, 30, 0, 6, 0.7): 1.9247,
    (28, 30, 5, 1, 0.7): 5.1103,
    (290, 300, 8, 9, 0.85): 19.4271,
    (290, 300, 0, 90, 0.85): -0.6037,
}


class Version(NamedTuple):
    judge: Judge
    number: int  # Also the month in which it is written.


class Rows(NamedTuple):
    version: Version
    month: int
    sample: Sample


class Review(NamedTuple):
    passed: bool
    labels: int  # Outliers apart.
    bridged: bool
    disagreements: int  # Among the labels.
    failures: int  # Likewise.


@dataclass
class Cell:
    """A simulated cell, whose judge is edited from month to month."""

    rng: Rng
    correlation: float = 0.95
    alike: float = 0.0  # The share of the score's variance that comes from the response's group.
    rows: list[Rows] = field(default_factory=list)
    present: Version | None = None  # The last that was certified.
    _of_groups: list[np.ndarray] = field(default_factory=list)

    def responses(self, n: int, first: Version, second: Version | None = None) -> list[Sample]:
        """Draw responses, and give each version's verdicts on them."""
        fails, groups = self.rng.random(n) < first.judge.failures, self.rng.integers(GROUPS, size=n)
        own = self.rng.standard_normal(n)
        scores = [(first, own), *([(second, self._drifted(own, second.number - first.number))] if second else [])]
        samples = []
        for version, score in scores:
            if self.alike:
                score = np.sqrt(1 - self.alike) * score + np.sqrt(self.alike) * self._group_scores(version)[groups]
            wrong = score < ndtri(np.where(fails, 1 - version.judge.catch, version.judge.false_rejection))
            truth = fails[:, None].astype(np.int8)
            samples.append(Sample((fails ^ wrong)[:, None], truth, groups if self.alike else None))
        return samples

    def _drifted(self, scores: np.ndarray, versions: int) -> np.ndarray:
        kept = self.correlation**versions
        return np.asarray(kept * scores + np.sqrt(1 - kept**2) * self.rng.standard_normal(len(scores)))

    def _group_scores(self, version: Version) -> np.ndarray:
        while len(self._of_groups) <= version.number:
            last = self._of_groups[-1:]
            self._of_groups.append(self._drifted(last[0], 1) if last else self.rng.standard_normal(GROUPS))
        return self._of_groups[version.number]

    def spot_check(self, month: int, drafts: int = SPOT_CHECKS_A_MONTH) -> None:
        """Add the checks of the month that ends as `month` begins."""
        if self.present:
            self.rows.append(Rows(self.present, month, self.responses(drafts, self.present)[0]))

    def review(self, version: Version, *, bridge: bool | None = None) -> Review:
        """Review a version by the route that the product would fix, unless `bridge` forces one."""
        [reserve] = self.responses(BARS.max_labels, version)
        rows = [one for one in self.rows if version.number - one.month < MONTHS_THAT_ROWS_LAST]
        built, differing, failing = self._bridge(rows, version) if rows and bridge is not False else (None, 0, 0)
        if built and bridge is None:
            had, share = len(built.rows.truth), float(reserve.flagged.mean())
            if not (self.present and is_cheaper_than_a_frame(differing, rows=[had], flagged_shares=[share], bars=BARS)):
                built, differing, failing = None, 0, 0
        outcome, counted = (built or NEWEST).decide(reserve, BARS)
        if outcome == Outcome.PASSED:
            self.present = version
        if counted and (outcome == Outcome.PASSED or len(self.rows) == 0):  # One that never runs has no companions.
            self.rows.append(Rows(version, version.number, reserve.first(counted)))
        failing += int(reserve.first(counted).truth.sum())
        return Review(outcome == Outcome.PASSED, differing + counted, built is not None, differing, failing)

    def _bridge(self, rows: Sequence[Rows], version: Version) -> tuple[Bridge, int, int]:
        """Build the bridge, and count its disagreements and the failures among them."""
        pairs = [self.responses(COMPANIONS_A_ROW * len(one.sample.truth), one.version, version) for one in rows]
        old, new = (joined(samples) for samples in zip(*pairs, strict=True))
        differ = (old.flagged != new.flagged)[:, 0]
        groups = np.full(len(differ), -1) if new.groups is None else new.groups
        changes = Changes(new.flagged[differ], new.truth[differ], np.ones(differ.sum(), dtype=bool), groups[differ])
        return (
            Bridge(NEWEST, joined([one.sample for one in rows]), changes),
            int(differ.sum()),
            int(changes.truth.sum()),
        )


def joined(samples: Sequence[Sample]) -> Sample:
    groups = [one.groups for one in samples if one.groups is not None]
    flagged, truth = np.concatenate([one.flagged for one in samples]), np.concatenate([one.truth for one in samples])
    return Sample(flagged, truth, np.concatenate(groups) if groups else None)


def between(first: Judge, last: Judge, along: float) -> Judge:
    catch = first.catch + along * (last.catch - first.catch)
    wrong = first.false_rejection + along * (last.false_rejection - first.false_rejection)
    return replace(first, catch=catch, false_rejection=wrong)


def known_evidence(runs: int, rng: Rng) -> Iterator[Result]:
    off = max(abs(float(log_evidence(*case)) - expected) for case, expected in KNOWN_EVIDENCE.items())
    yield Result("Log E, furthest from six known values", off, ".4f", at_most=0.001)


def false_certification(runs: int, rng: Rng) -> Iterator[Result]:
    """Each predecessor is placed by how far it lies from the good judge to the bar."""
    cases: list[tuple[str, list[float], dict[str, Any], bool | None]] = [
        ("after a good predecessor", [0], {}, True),
        ("after a marginal one", [0.7], {}, True),
        ("after one on the bar", [1], {}, True),
        ("after six small declines", [step / 6 for step in range(6)], {}, None),
        ("in 100 alike groups", [0], {"alike": 0.35}, True),
        ("in 100 alike groups, after a marginal predecessor", [0.7], {"alike": 0.35}, True),
        ("by the route that the product chooses", [0], {}, None),
        ("by that route, after a marginal predecessor and a large edit", [0.7], {"correlation": 0.85}, None),
    ]
    for name, places, traffic, bridge in cases:
        shares, bridged = [], []
        for on_the_bar in ON_THE_BAR.values():
            reviews = [_after(places, on_the_bar, Cell(rng, **traffic), bridge)[1] for _ in range(runs)]
            shares.append(float(np.mean([review.passed for review in reviews])))
            bridged += [review.bridged for review in reviews]
        detail = "on the catch bar {:.1%}, on the false-rejection bar {:.1%}".format(*shares)
        detail += f"; {np.mean(bridged):.0%} take the bridge" if bridge is None else ""
        yield Result(f"A successor on the bar is certified {name}", max(shares), ".1%", at_most=0.05, detail=detail)


def inherited_luck(runs: int, rng: Rng) -> Iterator[Result]:
    """The bridge builds on the predecessor's rows, so it also builds on their luck."""
    pairs = [_after([1], judge, Cell(rng), None) for judge in ON_THE_BAR.values() for _ in range(2 * runs)]
    lucky = [review.passed for certified, review in pairs if certified]
    detail = f"of {len(lucky)} such predecessors, in {len(pairs):,} runs"
    yield Result(
        "The same, where a predecessor on the bar had been certified by luck",
        float(np.mean(lucky)),
        ".0%",
        detail=detail,
    )


def _after(places: Sequence[float], on_the_bar: Judge, cell: Cell, bridge: bool | None) -> tuple[bool, Review]:
    """Review each predecessor, and then the judge on the bar. Also say whether any predecessor was certified."""
    for month, place in enumerate(places):
        cell.review(Version(between(GOOD, on_the_bar, place), month))
        cell.spot_check(month + 1)
    return cell.present is not None, cell.review(Version(on_the_bar, len(places)), bridge=bridge)


def memorised(runs: int, rng: Rng) -> Iterator[Result]:
    """Its scores on the old rows are never read, so only its blindness on fresh responses shows."""
    blind = Judge(0.3, 0.3)
    passes = [
        _after([0], blind, Cell(rng, correlation=0), bridge)[1].passed for bridge in (True, None) for _ in range(runs)
    ]
    yield Result(
        "One that memorised the labels, and is blind elsewhere, is certified", float(np.mean(passes)), ".1%", at_most=0
    )


def monthly_edits(runs: int, rng: Rng) -> Iterator[Result]:
    for judge in (GOOD_AMID_RARE_FAILURES, GOOD, Judge(0.88, 0.03, failures=0.05)):
        afresh, bridged = (_a_years_edits(judge, runs // 10, rng, bridge) for bridge in (False, None))
        case = f"{judge.failures:.0%} failures, catch {judge.catch}, false rejection {judge.false_rejection}"
        for name, measure, target in (("mean", np.mean, 0.3), ("median", np.median, 0.2)):
            ours, theirs, outliers = float(measure(bridged)), float(measure(afresh)), POLICY.key_outliers
            detail = f"{ours + outliers:.0f} against {theirs + outliers:.0f}; without the outliers, {ours / theirs:.2f}"
            yield Result(
                f"Labels for a monthly edit, over a review afresh, at {case}: {name}",
                (ours + outliers) / (theirs + outliers),
                ".2f",
                at_most=target if judge == GOOD_AMID_RARE_FAILURES else None,
                detail=detail,
            )


def _a_years_edits(judge: Judge, years: int, rng: Rng, bridge: bool | None) -> list[int]:
    labels = []
    for _ in range(years):
        cell = Cell(rng)
        cell.review(Version(judge, 0))
        for month in range(1, 13):
            cell.spot_check(month)
            labels.append(cell.review(Version(judge, month), bridge=bridge).labels)
    return labels


MEASURES = (known_evidence, monthly_edits, memorised, false_certification, inherited_luck)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    runs = parser.parse_args().runs
    publish(result for measure in MEASURES for result in measure(runs, np.random.default_rng(1)))


if __name__ == "__main__":
    main()

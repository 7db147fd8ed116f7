"""What a year of certification costs people, and how soon monitoring acts, by each method. Seeded: every run agrees.

An item is one reading of one response. docs/measurements.md lists what is assumed.
"""

import argparse
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from benchmarks.judges import BARS, GOOD_AMID_RARE_FAILURES, POLICY, Judge, Rng
from benchmarks.results import Result, publish
from benchmarks.successors import Cell, Review, Rows, Version, joined
from benchmarks.watching import Drawn, Watch
from certification.rules.methods import METHODS, Method
from certification.rules.methods.two import MethodTwo
from certification.rules.pace import WEEK, Error, Pace, TwoSpeeds
from certification.stats.discrimination import Flags, Outcome, Sample, Truth
from judges.contracts.schema import Policy

ONE, TWO = METHODS[1], METHODS[2]
JUDGE, DAYS = GOOD_AMID_RARE_FAILURES, 365
EDIT_DAYS = [DAYS * month // 12 for month in range(12)]  # The first is the first review.
BAD_RETRIES, PASSED_RETRIES = 0.1, 0.5  # Of those that a judge passed; and of all, by each judge independently.
SOUND_DAYS = 30  # Before a drop.
KINDS = ("frames", "outliers", "disagreements", "reserve", "second reviews", "drafts", "retries", "suspects")
CHECKS = "checks of failures"  # What `check_failures` would add. It is off by default, and in no total.

Items = Counter[str]


def total(items: Items) -> int:
    return sum(items[kind] for kind in KINDS)


def traffic(
    judge: Judge, rng: Rng, *, days: int = DAYS + len(EDIT_DAYS), dimensions: int = 1, bad_retries: float = BAD_RETRIES
) -> tuple[Sample, Flags]:
    """Make as many first drafts and passed retries as these days could draw."""
    fastest = TWO.monitoring.pace(POLICY, raised=list(Error))
    fails = rng.random((days * fastest.drafts, dimensions)) < judge.failures
    return Sample(judge.flags(fails, rng), fails.astype(np.int8)), rng.random(days * fastest.retries) < bad_retries


@dataclass
class KeptCell:
    """A simulated cell that is reviewed at each edit, and watched in between."""

    method: Method
    rng: Rng
    edits: list[Review] = field(default_factory=list)  # By month.

    def __post_init__(self) -> None:
        self.cut()

    def cut(self) -> None:
        self.cell, self.watch = Cell(self.rng), Watch(self.method.monitoring, POLICY, *traffic(JUDGE, self.rng))

    def review(self, month: int) -> Review:
        version = Version(JUDGE, month)
        if self.method.number > 1:
            return self.cell.review(version)
        [frame] = self.cell.responses(BARS.max_labels, version)
        outcome, counted = self.method.decide(frame, BARS)
        self.cell.present = version if outcome == Outcome.PASSED else None  # The edit revoked the old grant.
        return Review(
            outcome == Outcome.PASSED, counted, False, disagreements=0, failures=int(frame.first(counted).truth.sum())
        )

    def draw(self, month: int, *, whole_day: bool) -> Drawn | None:
        """Draw if the cell holds a grant, and keep the first drafts as rows for later bridges."""
        if (present := self.cell.present) is None:
            return None
        drawn, rows = self.watch.draw(whole_day=whole_day), self.cell.rows
        sample = drawn.drafts
        if rows and (rows[-1].version, rows[-1].month) == (present, month + 1):
            sample = joined([rows.pop().sample, sample])
        rows.append(Rows(present, month + 1, sample))
        return drawn


def a_year(cells: Sequence[KeptCell], rng: Rng) -> list[Items]:
    """Count each day's items for cells whose every question is asked in one reading."""
    days = []
    for day in range(DAYS):
        items, month = Items(), int(np.searchsorted(EDIT_DAYS, day, side="right")) - 1
        if day in EDIT_DAYS:
            if day:  # A grant's last hours are drawn as a day of their own.
                items += _spot_checks([cell.draw(month - 1, whole_day=False) for cell in cells], rng)
            for cell in cells:
                cell.edits.append(cell.review(month))
            items += _reviews([cell.edits[-1] for cell in cells], rng, same_order=day == 0)
        items += _spot_checks([cell.draw(month, whole_day=True) for cell in cells], rng)
        for cell in cells:
            if cell.watch.revoked:
                cell.cut()
                items += _reviews([cell.review(month)], rng, same_order=False)
        days.append(items)
    return days


def _reviews(reviews: Sequence[Review], rng: Rng, *, same_order: bool) -> Items:
    """First frames follow the surface's order, and so overlap. A successor's samples are its own."""
    frames = [review.labels for review in reviews if not review.bridged]
    items = Items(
        frames=max(frames) if same_order else sum(frames),
        outliers=POLICY.key_outliers * len(reviews),
        disagreements=sum(review.disagreements for review in reviews),
        reserve=sum(review.labels - review.disagreements for review in reviews if review.bridged),
    )
    items["second reviews"] = int(rng.binomial(items["frames"] + items["reserve"], 1 / TWO.second_review_one_in))
    items[CHECKS] = sum(review.failures for review in reviews)
    return items


def _spot_checks(draws: Sequence[Drawn | None], rng: Rng) -> Items:
    """Each cell takes the first drafts in one order, and the first retries that it passed. Suspects are its own."""
    items, retries = Items(), set()
    for drawn in filter(None, draws):
        items["drafts"] = max(items["drafts"], len(drawn.drafts.truth))
        items["suspects"] += drawn.suspects
        items[CHECKS] += int((drawn.drafts.truth == Truth.FAIL).sum() + drawn.retries.sum())
        retries.update(rng.geometric(PASSED_RETRIES, len(drawn.retries)).cumsum().tolist())
    items["retries"] = len(retries)
    return items


def _years(method: Method, runs: int, rng: Rng, *, facets: int = 1) -> list[list[Items]]:
    return [a_year([KeptCell(method, rng) for _ in range(facets)], rng) for _ in range(runs)]


def _mean(years: Sequence[Sequence[Items]], kinds: Collection[str] = KINDS) -> float:
    return sum(day[kind] for year in years for day in year for kind in kinds) / len(years)


def _breakdown(years: Sequence[Sequence[Items]]) -> str:
    return ", ".join(f"{kind} {mean:,.0f}" for kind in KINDS if (mean := _mean(years, [kind])))


def items_read(runs: int, rng: Rng) -> Iterator[Result]:
    """Under method 1 an item asks one cell's questions, so its cells share nothing."""
    cells = [KeptCell(TWO, rng) for _ in range(runs)]
    old, new = _years(ONE, runs, rng), [a_year([cell], rng) for cell in cells]
    before = _mean(old)
    yield Result("Items in a year, one cell: method 1", before, ",.0f", detail=_breakdown(old))
    yield Result("Items in a year, one cell: method 2", _mean(new), ",.0f", detail=_breakdown(new))
    checked = f"{_mean(new, [*KINDS, CHECKS]) / before:.3f} with failures checked"
    yield Result("One cell, over method 1's", _mean(new) / before, ".3f", at_most=1 / 3, detail=checked)
    early, late = ([cell.edits[month] for cell in cells for month in months] for months in ([1, 2], range(3, 12)))
    name = "Labels for an edit once the first frame is 90 days old, outliers apart"
    detail = f"{np.mean([one.labels for one in early]):.0f} until then; {np.mean([one.bridged for one in late]):.0%}"
    yield Result(name, float(np.mean([one.labels for one in late])), ".0f", detail=f"{detail} take the bridge")

    surfaces = _years(TWO, 3 * max(1, runs // 12), rng, facets=4)
    yield Result("Items in a year, four facets on one surface", _mean(surfaces), ",.0f", detail=_breakdown(surfaces))
    checked = f"{_mean(surfaces, [*KINDS, CHECKS]) / (4 * before):.3f} with failures checked"
    yield Result("Four facets, over method 1's", _mean(surfaces) / (4 * before), ".3f", at_most=1 / 5, detail=checked)
    days = np.array([[total(day) for day in year[: 52 * WEEK]] for year in surfaces])
    weeks = days.reshape(-1, 3, 52, WEEK).sum(axis=(1, 3))
    detail = (
        f"the median week {np.median(weeks):,.0f}; a week in which all twelve are edited "
        f"{weeks[:, [day // WEEK for day in EDIT_DAYS[1:]]].mean():,.0f}; "
        f"{3 * _mean(surfaces, [*KINDS, CHECKS]) * WEEK / DAYS:,.0f} with failures checked; "
        f"{12 * before * WEEK / DAYS:,.0f} under method 1"
    )
    name = "Items in a week, twelve cells on three surfaces"
    yield Result(name, 3 * _mean(surfaces) * WEEK / DAYS, ",.0f", detail=detail)


class OtherQuietPace(TwoSpeeds):
    def __init__(self, drafts: int) -> None:
        self.drafts = drafts

    def pace(self, policy: Policy, *, noticed: bool = False, raised: Collection[Error] = ()) -> Pace:
        pace = super().pace(policy, noticed=noticed, raised=raised)
        return pace._replace(drafts=self.drafts) if pace.drafts == super().pace(policy).drafts else pace


def other_paces(runs: int, rng: Rng) -> Iterator[Result]:
    """More first drafts cost more each day, but leave more rows for each month's bridge."""
    for drafts in (2, 4, 6):
        method = MethodTwo()
        method.monitoring = OtherQuietPace(drafts)
        one, four = _years(method, runs, rng), _years(method, max(1, runs // 4), rng, facets=4)
        name = f"Items in a year, one cell, if a quiet day drew {drafts} first drafts"
        yield Result(name, _mean(one), ",.0f", detail=f"four facets {_mean(four):,.0f}")


def days_to_revoke(runs: int, rng: Rng) -> Iterator[Result]:
    worse = Judge(0.4, JUDGE.false_rejection, JUDGE.failures)
    for name, notice in (("without a notice", False), ("with a notice", True)):
        old, new = (_days_after_a_drop(method, runs, rng, worse, notice=notice) for method in (ONE, TWO))
        detail = f"{np.median(new):.0f} against {np.median(old):.0f}; {_slow_tenth(new, old)}"
        name = f"Median days to revoke when catch falls to 0.4, {name}, over method 1's"
        yield Result(name, float(np.median(new) / np.median(old)), ".2f", at_most=0.6, detail=detail)
    old, new = (_days_after_a_drop(method, runs, rng, JUDGE, bad_retries=0.6) for method in (ONE, TWO))
    name = "Median days to revoke when bad passed retries rise from 0.1 to 0.6"
    detail = f"{np.median(old):.0f} under method 1; {_slow_tenth(new, old)}"
    yield Result(name, float(np.median(new)), ".0f", at_most=7, detail=detail)


def _slow_tenth(new: Sequence[int], old: Sequence[int]) -> str:
    return f"90th percentile {np.quantile(new, 0.9):.0f} against {np.quantile(old, 0.9):.0f}"


def _days_after_a_drop(
    method: Method, runs: int, rng: Rng, judge: Judge, *, notice: bool = False, bad_retries: float = BAD_RETRIES
) -> list[int]:
    days = []
    for _ in range(runs):
        watch = Watch(method.monitoring, POLICY, *traffic(JUDGE, rng, days=SOUND_DAYS))
        while watch.day < SOUND_DAYS:
            watch.draw()
        watch.change(*traffic(judge, rng, bad_retries=bad_retries))
        watch.noticed_day = watch.day if notice else None
        while not watch.revoked and watch.day < SOUND_DAYS + DAYS:
            watch.draw()
        days.append(watch.day - SOUND_DAYS)
    return days


def false_revocation(runs: int, rng: Rng) -> Iterator[Result]:
    for judge in (JUDGE, Judge(0.85, 0.07)):
        old, new = (np.mean([_revoked(method, judge, rng) for _ in range(runs)]) for method in (ONE, TWO))
        case = f"{judge.failures:.0%} failures, catch {judge.catch}, false rejection {judge.false_rejection}"
        name = f"A sound judge with 3 dimensions is revoked within a year: {case}"
        yield Result(name, float(new), ".1%", at_most=0.02, detail=f"{old:.1%} under method 1")


def _revoked(method: Method, judge: Judge, rng: Rng) -> bool:
    watch = Watch(method.monitoring, POLICY, *traffic(judge, rng, dimensions=3))
    while watch.day < DAYS:
        watch.draw()
    return watch.revoked


# Each measure with its share of the runs: a year with its reviews costs far more than one of spot checks alone.
MEASURES = {items_read: 0.3, days_to_revoke: 1.0, false_revocation: 1.0, other_paces: 0.1}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=600)
    runs = parser.parse_args().runs
    publish(r for measure, share in MEASURES.items() for r in measure(round(runs * share), np.random.default_rng(1)))


if __name__ == "__main__":
    main()

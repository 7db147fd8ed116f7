"""The gate on real judges: two public tables of verdicts, with their authors' human labels.

FOLDER holds summhay/ and nq301/, each with calls.csv and contract.yaml. The tables are imported by
the product's own importer, into a home of their own.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from benchmarks.results import Result, publish
from benchmarks.sites import scratch_site
from certification.rules.counting import bars_of
from certification.rules.methods import METHODS, NEWEST, Method
from certification.stats.discrimination import Bars, Flags, Sample

if TYPE_CHECKING:
    from django.db.models import QuerySet

    from judges.models import Call, Cell

TABLES = ("summhay", "nq301")
ORDERS = 400


@dataclass
class Published:
    cell: "Cell"
    failed: dict[str, bool]  # By call id: whether people failed the response.

    def evidence(self) -> "QuerySet[Call]":
        return self.cell.call_set.filter(use="evidence").order_by("id")

    def verdicts(self) -> tuple[list[int], Flags, Flags]:
        """The evidence calls' ids, which of them the judge flagged, and which people failed."""
        calls = list(self.evidence())
        flagged = np.array([bool(self.cell.identity.flagged(call.scores)) for call in calls])
        return [call.pk for call in calls], flagged, np.array([self.failed[call.given_id] for call in calls])


def load(folder: Path) -> Iterator[Published]:
    from grants.contracts import apply
    from judges.cells import find_cell
    from judges.contracts.reading import read_contract
    from judges.importers.importing import import_calls
    from judges.importers.mapping import Options
    from judges.importers.tables import Table

    contract = read_contract((folder / "contract.yaml").read_bytes())
    apply(contract, actor="benchmark")
    with (folder / "calls.csv").open(newline="", encoding="utf-8") as file:
        failed = {row["id"]: row["human"] == "fail" for row in csv.DictReader(file)}
    for spec in contract.cells:
        cell = find_cell(spec.name)
        model, [dimension] = cell.identity.model, cell.identity.dimensions
        import_calls(
            Table(folder / "calls.csv"), cell, Options(model, "live", maps={f"scores.{dimension.name}": model})
        )
        yield Published(cell, failed)


def endings(judge: Published, rng: np.random.Generator) -> Result:
    from certification.lifecycle.status import bring_up_to_date, status_of

    bring_up_to_date(judge.cell)
    status, (_, flagged, failed) = status_of(judge.cell), judge.verdicts()
    [dimension] = status.dimensions.values()
    counts = (
        f"{dimension.flagged} flagged, {(flagged & failed).sum()}/{failed.sum()} caught, "
        f"{(flagged & ~failed).sum()}/{(~failed).sum()} falsely rejected, design effect {dimension.design_effect:.2f}"
    )
    name = f"{judge.cell.identity.model} on {judge.cell.surface.name} passes"
    if status.state == "saturated":
        return Result(name, 0, ".0%", detail=f"{counts}; saturated")
    groups = np.unique(list(judge.evidence().values_list("group", flat=True)), return_inverse=True)[1]
    orders = (rng.permutation(len(failed)) for _ in range(ORDERS))
    frames = [Sample(flagged[order, None], failed[order, None].astype(np.int8), groups[order]) for order in orders]
    bars = bars_of(judge.cell.terms.policy)
    (passes, now), (_, before) = (_reviews(method, frames, bars) for method in (NEWEST, METHODS[1]))
    return Result(name, passes, ".0%", detail=f"{counts}; {now}. Method 1: {before}")


def _reviews(method: Method, frames: list[Sample], bars: Bars) -> tuple[float, str]:
    reviews = [method.decide(frame, bars) for frame in frames]
    ends = Counter(review.outcome.value for review in reviews)
    ending = ", ".join(f"{outcome} in {times / ORDERS:.0%}" for outcome, times in ends.most_common())
    return ends["passed"] / ORDERS, f"{ending}; median {np.median([review.counted for review in reviews]):.0f} labels"


def outlier_yield(judges: list[Published], rng: np.random.Generator) -> Iterator[Result]:
    """How much more often people overturn a key outlier than a random call. Ties are broken afresh 20 times."""
    from certification.evidence.outliers import features
    from certification.stats.outliers import most_suspect

    overturned: dict[str, list[tuple[bool, float]]] = defaultdict(list)
    for judge in judges:
        ids, flagged, failed = judge.verdicts()
        wrong = dict(zip(ids, flagged != failed, strict=True))
        found = features(judge.cell.identity, list(judge.cell.call_set.filter(pk__in=ids).select_related("response")))
        for _ in range(20):
            shuffled = [found[index] for index in rng.permutation(len(found))]
            for suspect in most_suspect(shuffled, judge.cell.terms.policy.key_outliers):
                for kind in ("all kinds", suspect.kind):
                    overturned[kind].append((wrong[suspect.key], float(np.mean(flagged != failed))))
    for kind, pairs in overturned.items():
        picked, at_random = np.mean(pairs, axis=0)
        detail = f"{picked:.0%} against {at_random:.0%}; {len(pairs) / len(overturned['all kinds']):.0%} of the picks"
        target = 1.5 if kind == "all kinds" else None
        yield Result(
            f"Outliers overturned, over a random sample: {kind}", picked / at_random, ".2f", target, detail=detail
        )


def measure(folder: Path) -> Iterator[Result]:
    rng = np.random.default_rng(1)
    judges = [judge for table in TABLES for judge in load(folder / table)]
    yield from (endings(judge, rng) for judge in judges)
    yield from outlier_yield(judges, rng)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    with scratch_site():
        publish(measure(folder))


if __name__ == "__main__":
    main()

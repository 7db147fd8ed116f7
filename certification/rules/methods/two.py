"""Method 2: method 1, for traffic that comes in alike groups and judges that were tuned on labels.

Each rate's log evidence is divided by its design effect. A row that people picked by hand before the judge existed
stays in the frame, and is the judge's error if it or the judge of that time got it wrong. Spot checks are drawn
at two speeds.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from certification.rules.counting import CountedRow, RowDetails, as_sample
from certification.rules.methods.one import MethodOne
from certification.rules.pace import TwoSpeeds
from certification.stats.discrimination import Counts, Outcome, RunningRate, Sample, Truth
from certification.stats.groups import running_design_effect


class MethodTwo(MethodOne):
    number = 2
    risky_design_effect = 5.0
    monitoring = TwoSpeeds()

    def left_out(self, *, labelled: set[int], drawn_at_random: set[int]) -> set[int]:
        """Leave out only what chance picked. People pick a judge's mistakes, and dropping those would flatter it."""
        return labelled & drawn_at_random

    def row(self, response: str, flagged: list[str], labels: dict[str, Any], more: RowDetails) -> CountedRow:
        return CountedRow(response=response, flagged=flagged, labels=labels, **more)

    def sample(self, rows: Sequence[CountedRow], names: Sequence[str]) -> Sample:
        flagged, truth, *_ = as_sample(rows, names)
        # Where the two judges differ, one of them is wrong, whatever people found.
        differ = np.array([_differs_from_earlier(row, name) for row in rows for name in names], dtype=bool)
        flagged = np.where(differ.reshape(truth.shape), truth == Truth.PASS, flagged)
        groups = np.array([row.get("group", -1 - place) for place, row in enumerate(rows)], dtype=np.int64)
        return Sample(flagged, truth, groups if (groups >= 0).any() else None)

    def counts(self, sample: Sample, outcome: Outcome) -> Counts:
        return Counts(*(_discounted(running, sample) for running in super().counts(sample, outcome)))


def _differs_from_earlier(row: CountedRow, name: str) -> bool:
    flagged = name in row["flagged"]
    return row.get("earlier", {}).get(name, flagged) != flagged


def _discounted(running: RunningRate, sample: Sample) -> RunningRate:
    if sample.groups is not None:
        return running._replace(design_effect=running_design_effect(running.k, running.n, sample.groups))
    if sample.likeness:
        return running._replace(design_effect=1 + sample.likeness * np.maximum(running.n - 1, 0))
    return running

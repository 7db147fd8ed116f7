"""Method 1, which is frozen: rows are taken as independent, and a single label as the truth."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from certification.rules.counting import CountedRow, Rates, RowDetails, as_sample
from certification.rules.methods.base import Method
from certification.rules.pace import Monitoring, OneSpeed
from certification.stats.discrimination import Bars, Counts, Flags, Outcome, Ruling, Sample, Truth, running_counts


class MethodOne(Method):
    number = 1
    min_groups = 100
    frame_size = 2000
    second_review_one_in = 10
    min_labels = 50
    risky_design_effect = 2.0
    monitoring: Monitoring = OneSpeed()

    def left_out(self, *, labelled: set[int], drawn_at_random: set[int]) -> set[int]:
        return labelled

    def row(self, response: str, flagged: list[str], labels: dict[str, Any], more: RowDetails) -> CountedRow:
        return CountedRow(response=response, flagged=flagged, labels=labels)

    def sample(self, rows: Sequence[CountedRow], names: Sequence[str]) -> Sample:
        return as_sample(rows, names)

    def counts(self, sample: Sample, outcome: Outcome) -> Counts:
        """Count disputes against the judge, except toward a rejection, which must stand without them."""
        return running_counts(sample, disputes_against=outcome != Outcome.REJECTED)

    def standings(self, sample: Sample, bars: Bars) -> tuple[Flags, Flags]:
        """Pass where every rate is proved to clear its bar, and reject where any is proved to fall short."""
        harsh = self.counts(sample, Outcome.PASSED)
        passes = harsh.catch.proved_above(bars.min_catch) & harsh.false_rejection.proved_below(bars.max_false_rejection)

        fair = self.counts(sample, Outcome.REJECTED) if (sample.truth == Truth.DISPUTED).any() else harsh
        rejects = fair.catch.proved_below(bars.min_catch) | fair.false_rejection.proved_above(bars.max_false_rejection)

        enough = np.arange(1, sample.truth.shape[-2] + 1) >= self.min_labels
        return passes.all(axis=-1) & enough, rejects.any(axis=-1) & enough

    def decide(self, sample: Sample, bars: Bars) -> Ruling:
        """Find the first prefix that decides, among those with no unlabelled row and within the budget."""
        sample = sample.first(min(sample.labelled, bars.max_labels))
        length = len(sample.truth)
        if length >= self.min_labels:
            passes, rejects = self.standings(sample, bars)
            if (deciding := np.flatnonzero(passes | rejects)).size:
                first = int(deciding[0])
                return Ruling(Outcome.REJECTED if rejects[first] else Outcome.PASSED, first + 1)
        if length == bars.max_labels and not (sample.truth == Truth.DISPUTED).any():
            return Ruling(Outcome.INCONCLUSIVE, length)
        return Ruling(Outcome.OPEN, length)

    def rates(self, rows: Sequence[CountedRow], names: Sequence[str], outcome: Outcome) -> dict[str, Rates]:
        counts = self.counts(self.sample(rows, names), outcome)._asdict()
        return {
            name: {what: running.in_the_end(column) for what, running in counts.items()}
            for column, name in enumerate(names)
        }

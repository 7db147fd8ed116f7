"""What every method must say: how a frame is drawn, what its labels decide, and the rates that they show."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from certification.rules.counting import CountedRow, Rates, RowDetails
from certification.rules.pace import Monitoring
from certification.stats.discrimination import Bars, Counts, Flags, Outcome, Ruling, Sample


class Method(ABC):
    number: int

    min_groups: int  # That a soak must amount to.
    frame_size: int
    second_review_one_in: int
    min_labels: int  # Before which nothing is decided.
    risky_design_effect: float  # From this in the soak, a long review may carry more than the stated risk.
    monitoring: Monitoring

    @abstractmethod
    def left_out(self, *, labelled: set[int], drawn_at_random: set[int]) -> set[int]:
        """Choose which of the responses that were `labelled` before the judge existed stay out of its frame."""

    @abstractmethod
    def row(self, response: str, flagged: list[str], labels: dict[str, Any], more: RowDetails) -> CountedRow:
        """State one row of the frame, with those of its details that this method counts by."""

    @abstractmethod
    def sample(self, rows: Sequence[CountedRow], names: Sequence[str]) -> Sample:
        """Turn a frame's labelled rows into the arrays that are counted."""

    @abstractmethod
    def standings(self, sample: Sample, bars: Bars) -> tuple[Flags, Flags]:
        """Say, for each prefix, whether it passes the judge and whether it rejects it."""

    @abstractmethod
    def decide(self, sample: Sample, bars: Bars) -> Ruling:
        """Find the outcome, and how many rows count toward it."""

    @abstractmethod
    def counts(self, sample: Sample, outcome: Outcome) -> Counts:
        """Give the running totals on which this outcome rests."""

    @abstractmethod
    def rates(self, rows: Sequence[CountedRow], names: Sequence[str], outcome: Outcome) -> dict[str, Rates]:
        """Give each dimension's catch and false-rejection rates, with their bounds."""

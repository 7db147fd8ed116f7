"""A measured figure beside its target, and the table that the docs quote."""

import sys
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Result:
    measure: str
    value: float
    style: str
    at_least: float | None = None
    at_most: float | None = None
    detail: str = ""

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    @property
    def row(self) -> str:
        limits = [
            f"{sign} {limit:{self.style}}"
            for sign, limit in (("≥", self.at_least), ("≤", self.at_most))
            if limit is not None
        ]
        missed = "" if self.met else " (missed)"
        return f"| {self.measure} | {self.value:{self.style}}{missed} | {', '.join(limits)} | {self.detail} |"


def publish(results: Iterable[Result]) -> None:
    """Print the table as it is measured, and exit 1 if any target is missed."""
    print("| Measure | Result | Target | Detail |\n|---|---|---|---|")
    met = True
    for result in results:
        print(result.row, flush=True)
        met &= result.met
    sys.exit(0 if met else 1)

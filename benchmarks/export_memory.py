"""Peak memory of `judgecert export` and `verify`, for a short history and a long one, each in a home of its own."""

import csv
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.import_memory import CELL, CONTRACT, judgecert, rows, write
from benchmarks.results import Result, publish

SHORT, LONG = 10_000, 100_000


def write_labels(path: Path, count: int) -> None:
    """One in nine differs from the judge, or the labels would be held for repeating it."""
    with path.open("w", newline="") as file:
        labels = ((row["id"], (row["ok"] == "yes") != (place % 9 == 0)) for place, row in enumerate(rows(count)))
        csv.writer(file).writerows([("id", "ok"), *labels])


def peaks(labelled: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        names = ("home", "contract.yaml", "calls.csv", "labels.csv", "export.jsonl")
        home, contract, calls, labels, export = (Path(folder, name) for name in names)
        contract.write_text(CONTRACT)
        write(calls, labelled)
        write_labels(labels, labelled)
        judgecert(home, "apply", contract)
        judgecert(home, "import", calls, "--cell", CELL, "--model", "model-1", "--mode", "live")
        judgecert(home, "import-labels", labels, "--cell", CELL, "--reviewer", "simulated", "--add-reviewer")
        return {"export": judgecert(home, "export", "--output", export), "verify": judgecert(home, "verify", export)}


def measure() -> Iterator[Result]:
    short, long = peaks(SHORT), peaks(LONG)
    for command, peak in long.items():
        name = f"`{command}`: peak memory, {LONG:,} labels over {SHORT:,}"
        yield Result(name, peak / short[command], ".2f", detail=f"{peak:,.0f} against {short[command]:,.0f} MB")


if __name__ == "__main__":
    publish(list(measure()))  # The commands print too, so the table comes after them.

"""Peak memory and time of `judgecert import` on a large made-up file, in a home of its own.

python -m benchmarks.import_memory [--rows 1000000] [--format csv|jsonl]
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

LIMIT_MB = 300
CELL = "critic/refunds/policy/reply"
CONTRACT = """
judges: [{name: critic, model: model-1, prompt: Check it.}]
rubrics:
  - name: refunds
    facets: [{name: policy, dimensions: [{name: ok, question: "Is it right?", scale: {type: boolean, passing: true}}]}]
surfaces: [{name: reply}]
cells: [{judge: critic, rubric: refunds, facet: policy, surface: reply, scope: {sees: [input, output]}}]
"""
WORDS = ["refund", "order", "days", "policy", "receipt", "item", "return", "within", "store", "credit"]


def rows(count: int) -> Iterator[dict[str, str]]:
    chance = random.Random(0)
    for number in range(count):
        yield {
            "id": f"call-{number}",
            "input": f"Question {number}: " + " ".join(chance.choices(WORDS, k=10)),
            "output": " ".join(chance.choices(WORDS, k=40)),
            "critique": " ".join(chance.choices(WORDS, k=15)),
            "ok": "yes" if chance.random() < 0.8 else "no",
        }


def write(path: Path, count: int) -> None:
    with path.open("w", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(row) + "\n" for row in rows(count))
        else:
            writer = csv.DictWriter(file, list(next(rows(1))))
            writer.writeheader()
            writer.writerows(rows(count))


def judgecert(home: Path, *arguments: str | Path) -> float:
    """Run a command on SQLite, and return its peak resident memory in MB."""
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("JUDGECERT_", "DATABASE_URL", "REDIS_URL"))}
    command = subprocess.Popen(
        [sys.executable, "-m", "judgecert", *arguments], env=kept | {"JUDGECERT_HOME": str(home)}
    )
    _, status, usage = os.wait4(command.pid, 0)
    if status:
        sys.exit(f"judgecert {arguments[0]} failed.")
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--format", choices=["csv", "jsonl"], default="csv")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home, contract, calls = (Path(folder, name) for name in ("home", "contract.yaml", f"calls.{options.format}"))
        contract.write_text(CONTRACT)
        write(calls, options.rows)
        judgecert(home, "apply", contract)
        start = time.monotonic()
        peak = judgecert(home, "import", calls, "--cell", CELL, "--model", "model-1", "--mode", "live")
        seconds, size = time.monotonic() - start, calls.stat().st_size / 1e6
    print(f"{options.rows:,} rows, {size:,.0f} MB of {options.format}: peak {peak:,.0f} MB, {seconds:,.0f} s")
    if peak >= LIMIT_MB:
        sys.exit(f"That is over the limit of {LIMIT_MB} MB.")


if __name__ == "__main__":
    main()

"""Each hot path beside its baseline, in one run. The figures are ratios, so that they carry between machines."""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterator

from benchmarks.results import Result, publish
from benchmarks.sites import scratch_site

PARTS = ("requests", "ingest", "growth", "locks", "memory", "imports")


def measure(part: str, options: argparse.Namespace) -> Iterator[Result]:
    from benchmarks import speed_growth, speed_ingest, speed_locks, speed_memory, speed_requests

    if part == "requests":
        yield from speed_requests.measure(options.cells)
    elif part == "ingest":
        yield from speed_ingest.measure(options.mlflow)
    elif part == "growth":
        yield from speed_growth.measure(options.calls)
    elif part == "locks":
        yield from speed_locks.measure(options.only, options.size)
    elif part == "memory":
        yield from speed_memory.measure()
    else:
        yield _commands_that_load_scipy()


def _commands_that_load_scipy() -> Result:
    traced = [sys.executable, "-X", "importtime", "-m", "judgecert"]
    subprocess.run([*traced, "user", "add", "timed", "--role", "producer"], check=True, capture_output=True)
    runs = [
        subprocess.run(traced + words, check=True, capture_output=True)
        for words in (["--help"], ["token", "create", "timed"])
    ]
    return Result(
        "`--help` and `token create`: how many load SciPy", sum(b"scipy" in run.stderr for run in runs), "d", at_most=0
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"some of {', '.join(PARTS)}; all by default")
    parser.add_argument("--database", default="", metavar="URL", help="an empty PostgreSQL database; SQLite without it")
    parser.add_argument("--mlflow", metavar="PYTHON", help="an interpreter that has MLflow, to compare ingest with")
    parser.add_argument("--cells", type=int, default=10_000)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--size", choices=["small", "usual", "large"], default="usual", help="of the work in `locks`")
    parser.add_argument(
        "--only", action="append", default=[], metavar="NAME", help="an operation in benchmarks/operations.py"
    )
    options = parser.parse_args()
    with scratch_site(options.database):
        from judges.models import Cell

        if Cell.objects.exists():
            parser.error("the database is in use; give an empty one")
        os.environ["JUDGECERT_REQUESTS_PER_MINUTE"] = str(10**9)
        publish(result for part in options.parts for result in measure(part, options))


if __name__ == "__main__":
    main()

"""What reflection buys: one judge, two, lessons and a policy. Simulated: rules stand in for every model."""

import argparse
from pathlib import Path

from benchmarks.reflection import facets, lessons, plot, policy, strategies

PARTS = ("strategies", "facets", "lessons", "policy")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.reflection", description=__doc__)
    parser.add_argument("part", nargs="?", choices=PARTS, help="by default, all of them")
    parser.add_argument("--jobs", type=int, default=5000, help="for strategies, facets and policy")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pressed", type=float, default=strategies.PRESSED, help="share of retries that invent data")
    parser.add_argument("--runs", type=int, default=40, help=f"of {lessons.JOBS} jobs each, for lessons")
    parser.add_argument("--plot", type=Path, help="where to write the lessons' SVG")
    options = parser.parse_args()
    parts = [options.part] if options.part else PARTS
    print(f"Simulated, not measured on models: seed {options.seed}.")
    if "strategies" in parts:
        print(f"\n{options.jobs:,} jobs:\n\n{strategies.table(options.jobs, options.seed, options.pressed)}")
    if "facets" in parts:
        print(f"\nTwo facets that pull against each other:\n\n{facets.table(options.jobs, options.seed)}")
    if "lessons" in parts:
        curves = lessons.simulate_all(options.runs, options.seed)
        print(f"\nFirst drafts with a slip, over {options.runs} runs:\n\n{lessons.table(curves)}")
        if options.plot:
            options.plot.write_text(plot.svg(curves), encoding="utf-8")
    if "policy" in parts:
        print(f"\nJudging only where it pays, on held-out runs:\n\n{policy.table(options.jobs, options.seed)}")


if __name__ == "__main__":
    main()

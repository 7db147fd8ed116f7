"""Whether a large cell costs more to keep up, review and show than a small one."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from statistics import median

from django.db import connection
from django.test import Client

from benchmarks import traffic
from benchmarks.results import Result
from certification.lifecycle.progress import refresh
from certification.review.queue import next_item
from judges.cells import find_cell

REPEATS = 21


def measure(calls: int) -> Iterator[Result]:
    sizes = dict(zip(traffic.add_cells(["small", "medium", "large"]), (calls // 100, calls // 10, calls), strict=True))
    small, medium, large = sizes
    recomputing, reviewing = {}, {}
    for name, size in sizes.items():  # Smallest first, so that each is measured in a database of about its own size.
        traffic.report(name, size)
        refresh(find_cell(name).pk)
        recomputing[name], reviewing[name] = _recomputing(name), _reviewing(name)
    for costs, base in ((recomputing, medium), (reviewing, small)):
        for what, cost in costs[large].items():
            name = f"{what}, {sizes[large]:,} calls over {sizes[base]:,} ({connection.display_name})"
            yield Result(
                name, cost / costs[base][what], ".2f", at_most=2, detail=f"{cost:.1f} against {costs[base][what]:.1f}"
            )


def _recomputing(name: str) -> dict[str, float]:
    cell_id, times = find_cell(name).pk, []
    for _ in range(REPEATS):
        traffic.report(name, 1000)
        times.append(_milliseconds(lambda: refresh(cell_id)))
    traffic.report(name, 1000)
    tracemalloc.start()
    refresh(cell_id)
    peak = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    return {"Recomputing after 1,000 calls: ms": median(times), "Recomputing after 1,000 calls: MiB": peak}


def _reviewing(name: str) -> dict[str, float]:
    traffic.approve(name)
    cell, person, browser = find_cell(name), traffic.person(), Client(headers={"Host": "127.0.0.1"})
    browser.force_login(person, "django.contrib.auth.backends.ModelBackend")

    def open_page() -> None:
        if (status := browser.get(cell.get_absolute_url()).status_code) != 200:
            raise RuntimeError(f"the cell page answered {status}")

    items, pages = [], []
    for _ in range(REPEATS):
        items.append(_milliseconds(lambda: next_item(person, cell)))
        traffic.review_one(name)
        pages.append(_milliseconds(open_page))
    return {"Next review item: ms": median(items), "The cell page: ms": median(pages)}


def _milliseconds(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return (time.perf_counter() - began) * 1000

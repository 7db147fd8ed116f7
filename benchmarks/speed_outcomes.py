"""Whether outcomes cost more to keep up and to show for a large cell, and what they add to a scrape of many cells."""

import argparse
import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from benchmarks.results import Result, publish
from benchmarks.sites import scratch_site

REPEATS, CELLS = 11, 10_000
PAGES = {"The outcomes page": "/cells/j/r/f/{}/outcomes", "The surface's": "/surfaces/{}/outcomes"}
PAGES |= {"The unresolved responses": "/cells/j/r/f/{}/unresolved"}


def reflected(cell: str) -> list[dict[str, Any]]:
    """Make 1,000 calls: first drafts, and a retry of each that is flagged. Three in ten retries are flagged again."""
    from benchmarks import traffic

    drafts, usage = [traffic.call(cell) for _ in range(770)], {"judge": {"cost": 0.001, "seconds": 1}}
    retries = [traffic.call(cell) | {"retry_of": draft["id"]} for draft in drafts if not draft["scores"]["ok"]]
    return [call | {"usage": usage} for call in [*drafts, *retries][:1000]]


def costs(surface: str, calls: int) -> dict[str, float]:
    from django.test import Client

    from benchmarks import traffic
    from core.accounts.roles import Role
    from core.accounts.users import add_user
    from grants.outcomes.counting import count_new_calls
    from grants.outcomes.job import store_figures
    from judges.cells import find_cell

    [name] = traffic.add_cells([surface])
    traffic.certify(name)
    cell, browser = find_cell(name), Client(headers={"Host": "127.0.0.1"})
    browser.force_login(add_user(name=surface, roles=[Role.AUDITOR], actor="benchmark"), BACKEND)

    def update() -> None:
        while count_new_calls(cell).more:
            pass
        store_figures(cell)

    for _ in range(calls // 1000):
        traffic.store(reflected(name))
    update()
    found = {"Updating after 1,000 calls": timed(update, before=lambda: traffic.store(reflected(name)))}
    return found | {page: timed(fetching(browser, path.format(surface))) for page, path in PAGES.items()}


BACKEND = "django.contrib.auth.backends.ModelBackend"


def scraping() -> Result:
    from django.test import Client

    from benchmarks import traffic
    from core.accounts.tokens import create_token
    from grants.models import CellOutcomes
    from judges.models import Cell

    figures = CellOutcomes.objects.values("drafts", "headline", "periods", "reported_at").latest("drafts")
    traffic.add_cells([f"surface-{number}" for number in range(CELLS)])
    CellOutcomes.objects.bulk_create(CellOutcomes(cell=cell, **figures) for cell in Cell.objects.filter(outcomes=None))
    token = create_token(traffic.person(), actor="benchmark")
    client = Client(headers={"Host": "127.0.0.1", "Authorization": f"Bearer {token}"})
    without, default = (timed(fetching(client, path)) for path in ("/metrics?cells=0", "/metrics"))
    name = f"A scrape of {CELLS:,} cells, over one with no cell's series: ms"
    return Result(name, default / without, ".2f", detail=f"{default:.0f} against {without:.0f}")


def fetching(client: Any, path: str) -> Callable[[], None]:
    def fetch() -> None:
        if (status := client.get(path).status_code) != 200:
            raise RuntimeError(f"{path} answered {status}")

    return fetch


def timed(action: Callable[[], None], before: Callable[[], None] = lambda: None) -> float:
    """Give the median milliseconds that an action takes."""
    times = []
    for _ in range(REPEATS):
        before()
        began = time.perf_counter()
        action()
        times.append(time.perf_counter() - began)
    return 1000 * median(times)


def measure(calls: int) -> Iterator[Result]:
    small, large = costs("small", calls // 100), costs("large", calls)
    for what, cost in large.items():
        name, detail = f"{what}, {calls:,} calls over {calls // 100:,}: ms", f"{cost:.0f} against {small[what]:.0f}"
        yield Result(name, cost / small[what], ".2f", at_most=2, detail=detail)
    yield scraping()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--database", default="", help="An empty PostgreSQL database. Otherwise SQLite is used.")
    options = parser.parse_args()
    with scratch_site(options.database):
        publish(measure(options.calls))


if __name__ == "__main__":
    main()

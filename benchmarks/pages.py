"""Whether the overview and Compare stay small and quick on a large site. Times are this process's CPU, on SQLite."""

import random
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.results import Result, publish
from benchmarks.sites import scratch_site

JUDGES, RESPONSES, REPEATS = 20, 200, 5


def measure() -> Iterator[Result]:
    from benchmarks import traffic

    traffic.add_cells([f"s{number}" for number in range(100)])
    _, few = _open("/")
    traffic.add_cells([f"s{number}" for number in range(100, 10_000)])
    took, many = _open("/")
    detail = f"{many / 1000:.0f} against {few / 1000:.0f} KB, in {took:.0f} ms"
    yield Result("The overview, 10,000 cells over 100: size", many / few, ".2f", at_most=2, detail=detail)

    (few_took, _), (took, _) = (_open(_compared(dimensions)) for dimensions in (10, 50))
    name, detail = f"Compare, {JUDGES} judges on 50 dimensions over 10: ms", f"{took:.0f} against {few_took:.0f}"
    yield Result(name, took / few_took, ".2f", at_most=2, detail=detail)


def _compared(dimensions: int) -> str:
    """Make a surface whose judges have all scored the same labelled responses, and give its page."""
    from django.db import transaction

    from benchmarks import traffic
    from certification.labels.saving import NewLabel, save_labels
    from certification.rules.truth import Answer, Source
    from grants.contracts import apply
    from judges.cells import find_cell
    from judges.contracts.schema import Contract

    surface, rng, names = f"wide-{dimensions}", random.Random(1), [f"d{number}" for number in range(dimensions)]
    made = traffic.contract([surface])
    [rubric], [judge], [cell] = made["rubrics"], made["judges"], made["cells"]
    rubric["name"], facet = surface, rubric["facets"][0]
    facet["dimensions"] = [facet["dimensions"][0] | {"name": name} for name in names]
    made["judges"] = [judge | {"name": f"j{number}"} for number in range(JUDGES)]
    made["cells"] = [cell | {"judge": one["name"], "rubric": surface} for one in made["judges"]]
    apply(Contract.model_validate(made), actor="benchmark")

    calls, cells = [traffic.call("") for _ in range(RESPONSES)], [f"j{n}/{surface}/f/{surface}" for n in range(JUDGES)]
    for name in cells:
        scores = ({one: call["scores"]["ok"] != (rng.random() < 0.2) for one in names} for call in calls)
        traffic.store([call | {"cell": name, "scores": its} for call, its in zip(calls, scores, strict=True)])
    first = find_cell(cells[0])
    labels = [
        NewLabel(response.pk, dimension, Answer.FAIL if response.parts["output"].startswith("bad") else Answer.PASS)
        for response in first.surface.response_set.all()
        for dimension in first.identity.dimensions
    ]
    with transaction.atomic():
        save_labels(first.surface, labels, reviewer=traffic.person(), source=Source.REVIEW, actor="benchmark")
    return f"/surfaces/{surface}"


def _open(path: str) -> tuple[float, int]:
    """Give a page's median milliseconds, and its bytes."""
    from django.test import Client

    from benchmarks import traffic

    browser, times = Client(headers={"Host": "127.0.0.1"}), []
    browser.force_login(traffic.person(), "django.contrib.auth.backends.ModelBackend")
    for _ in range(REPEATS):
        began, page = time.process_time(), browser.get(path)
        times.append((time.process_time() - began) * 1000)
        if page.status_code != 200:
            raise RuntimeError(f"{path} answered {page.status_code}")
    return median(times), len(page.content)


if __name__ == "__main__":
    with scratch_site():
        publish(measure())

"""Grant status and decisions over HTTP, against a bare view on the same server."""

import json
import time
from collections.abc import Iterator
from itertools import cycle

import numpy as np
from django.db import connection

from benchmarks import traffic
from benchmarks.load import Load, drive, request
from benchmarks.results import Result
from benchmarks.sites import analyse, serving
from core.accounts.tokens import create_token
from core.jobs import REST
from core.models import Job

GRANTED, ROUNDS = 4, 5
SECONDS = REST.total_seconds()  # So that a round of decisions pays for its cells' jobs once, as a steady load does.


def measure(cells: int) -> Iterator[Result]:
    names = traffic.add_cells([f"s{number}" for number in range(cells)])
    for name in names[:GRANTED]:
        traffic.certify(name)
    Job.objects.all().delete()  # The first look at thousands of empty cells is not what is being measured.
    analyse()
    token, busy = create_token(traffic.person(), actor="benchmark"), names[:GRANTED]
    # Half of the reads are of granted cells, which cost the most; the rest range over all.
    read = [name for pair in zip(names, cycle(busy)) for name in pair]
    streams = {
        "bare": cycle([request(f"/bare/{name}", token) for name in read]),
        "grant": cycle([request(f"/api/v1/cells/{name}/grant", token) for name in read]),
        "decide": (
            request("/api/v1/reflections", token, json.dumps(traffic.call(name)).encode()) for name in cycle(busy)
        ),
    }
    loads: dict[str, list[Load]] = {name: [] for name in streams}
    with serving() as (port, _group):
        for _ in range(1 + ROUNDS):  # In turns, so that a noisy moment falls on all three. The first warms up.
            for name, stream in streams.items():
                loads[name].append(drive(port, stream, SECONDS))
            time.sleep(SECONDS)  # Lets the jobs that decisions caused finish, so that they do not slow the baseline.
    rate = {name: np.median([len(one.latencies) / one.seconds for one in runs[1:]]) for name, runs in loads.items()}
    p99 = {name: np.median([np.quantile(one.latencies, 0.99) for one in runs[1:]]) for name, runs in loads.items()}

    def against(name: str) -> str:
        return f"{rate[name]:,.0f} against {rate['bare']:,.0f} a second"

    where = f"{connection.display_name}, {cells:,} cells"
    yield Result(
        f"Grant status: throughput ({where})", rate["grant"] / rate["bare"], ".2f", 0.8, detail=against("grant")
    )
    detail = f"{p99['grant'] * 1000:.1f} against {p99['bare'] * 1000:.1f} ms"
    yield Result(f"Grant status: p99 ({where})", p99["grant"] / p99["bare"], ".2f", at_most=2, detail=detail)
    yield Result(
        f"Decisions: throughput ({where})", rate["decide"] / rate["bare"], ".2f", 0.3, detail=against("decide")
    )

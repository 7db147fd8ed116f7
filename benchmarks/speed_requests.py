"""Grant status and decisions over HTTP, against a bare view on the same server, and the next item for a reviewer."""

import json
import time
from collections.abc import Iterator
from contextlib import closing
from http.client import HTTPConnection
from itertools import cycle
from statistics import mean, median
from typing import Any

import numpy as np
from django.db import connection
from django.utils import timezone

from benchmarks import traffic
from benchmarks.load import Load, drive, request
from benchmarks.results import Result
from benchmarks.sites import analyse, serving
from core.accounts.tokens import create_token
from core.jobs import REST
from core.models import Job

GRANTED, ROUNDS, ITEMS = 4, 9, 41
SECONDS = REST.total_seconds()  # So that a round of decisions pays for its cells' jobs once, as a steady load does.


def measure(cells: int) -> Iterator[Result]:
    names = traffic.add_cells([f"s{number}" for number in range(cells)])
    for name in names[:GRANTED]:
        traffic.certify(name)
    traffic.report(reviewed := names[GRANTED], 2500)
    traffic.approve(reviewed)
    Job.objects.all().delete()  # The first look at thousands of empty cells is not what is being measured.
    analyse()
    token, busy = create_token(traffic.person(), actor="benchmark"), names[:GRANTED]
    # Half of the reads are of granted cells, which cost the most; the rest range over all.
    asked = [name for pair in zip(names, cycle(busy)) for name in pair]
    streams = {
        "grant": cycle([request(f"/api/v1/cells/{name}/grant", token) for name in asked]),
        "bare": cycle([request(f"/bare/{name}", token) for name in asked]),  # Next in time to both of the others.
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
        item, read = np.median(list(_items_and_reads(port, token, reviewed, busy[0])), axis=0)
    rate = {name: mean(len(one.latencies) / one.seconds for one in runs[1:]) for name, runs in loads.items()}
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
        f"Decisions: throughput ({where})", rate["decide"] / rate["bare"], ".2f", 0.5, detail=against("decide")
    )
    detail = f"{item * 1000:.1f} against {read * 1000:.2f} ms"
    yield Result(f"Next review item, over a grant read ({where})", item / read, ".1f", at_most=15, detail=detail)


def _items_and_reads(port: int, token: str, reviewed: str, granted: str) -> Iterator[tuple[float, float]]:
    """Time a new item and some grant reads in turn, one request at a time. Each item is answered before the next."""
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as http:

        def timed(path: str, body: object = None) -> tuple[float, Any]:
            method, sent = ("POST", json.dumps(body)) if body else ("GET", None)
            began = time.perf_counter()
            http.request(method, f"/api/v1/{path}", sent, {"Authorization": f"Bearer {token}"})
            reply = http.getresponse()
            text, seconds = reply.read(), time.perf_counter() - began
            if reply.status != 200:
                raise RuntimeError(f"{path}: {reply.status} {text[:500]!r}")
            return seconds, json.loads(text)

        for _ in range(ITEMS):
            while Job.objects.filter(due_at__lte=timezone.now()).exists():
                time.sleep(0.05)
            seconds, item = timed("reviews/next", {"cell": reviewed})
            yield seconds, median(timed(f"cells/{granted}/grant")[0] for _ in range(9))
            label = "fail" if item["response"]["output"].startswith("bad") else "pass"
            timed(f"reviews/{item['id']}", {"labels": {"ok": label}})

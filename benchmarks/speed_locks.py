"""Whether long operations hold decisions up: their p99 on PostgreSQL, and the longest write lock on SQLite."""

import gc
import json
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from http.client import HTTPConnection
from statistics import median
from unittest.mock import patch

import numpy as np
from django.db import connection

from benchmarks import traffic
from benchmarks.operations import BUSY_LOOP, OPERATIONS, SIZES, cell_of, perform
from benchmarks.results import Result
from benchmarks.sites import analyse, serving
from certification.stats import load_libraries
from core.accounts.tokens import create_token
from core.models import Job

PER_SECOND = 4  # Decisions on each of two cells: few enough that they do not queue behind each other.
SWAMPED_SECONDS = 1
BUSY = "busy"


def measure(names: Sequence[str], size: str) -> Iterator[Result]:
    """`names` are those of some operations; all, if it is empty."""
    names, sizes = names or list(OPERATIONS), SIZES[size]
    for name in names:
        OPERATIONS[name].set_up(cell_of(name), sizes)
    titles = {name: OPERATIONS[name].title.format(**sizes._asdict()) for name in names}
    yield from (_waits if connection.vendor == "postgresql" else _write_locks)(titles, size)


def _write_locks(titles: dict[str, str], size: str) -> Iterator[Result]:
    [cell] = traffic.add_cells(["batches"])
    load_libraries()
    gc.freeze()  # As the server does.
    batch = median(longest_transaction(partial(traffic.report, cell, 1000)) for _ in range(9))
    for name, title in titles.items():
        held = longest_transaction(partial(perform, name, size))
        detail = f"{held * 1000:,.0f} against {batch * 1000:,.0f} ms"
        yield Result(f"{title}: longest write lock (SQLite)", held / batch, ".2f", at_most=3, detail=detail)


def longest_transaction(action: Callable[[], object], clock: Callable[[], float] = time.perf_counter) -> float:
    """`atomic` turns autocommit off to begin, and on again once it has committed or rolled back."""
    set_autocommit, lengths = connection.set_autocommit, []
    began: list[float] = []

    def timed(autocommit: bool, **options: bool) -> None:
        if autocommit:
            lengths.append(clock() - began.pop())
        set_autocommit(autocommit, **options)
        if not autocommit:
            began.append(clock())

    connection.ensure_connection()  # Connecting sets it too.
    with patch.object(connection, "set_autocommit", timed):
        action()
    return float(max(lengths))


def _waits(titles: dict[str, str], size: str) -> Iterator[Result]:
    BUSY_LOOP.set_up(cell_of(BUSY), SIZES[size])
    [other] = traffic.add_cells(["other"])
    for granted in (other, cell_of(BUSY)):
        traffic.certify(granted)
    Job.objects.all().delete()  # So that calls are still uncounted when their soak is approved.
    analyse()
    token = create_token(traffic.person(), actor="benchmark")
    with serving() as (port, _group):
        site = Site(port, token)
        site.decisions_during(partial(time.sleep, 4), [other])  # Warms up.

        def beside(name: str) -> list[list[float]]:
            return site.decisions_during(partial(site.send, f"/perform/{name}/{size}"), [cell_of(name), other])

        base = np.quantile(np.concatenate(beside(BUSY)), 0.99)
        if base > SWAMPED_SECONDS:  # Any stall would pass.
            raise RuntimeError(f"decisions take {base:.1f} s beside a busy loop, so the machine is not idle")
        for name, title in titles.items():
            for where, waits in zip(("its cell", "another cell"), beside(name), strict=True):
                p99 = np.quantile(waits, 0.99)
                detail = f"{p99 * 1000:,.0f} against {base * 1000:,.0f} ms, of {len(waits):,} decisions"
                yield Result(f"{title}: p99 on {where} (PostgreSQL)", p99 / base, ".2f", at_most=3, detail=detail)


class Site:
    def __init__(self, port: int, token: str) -> None:
        self.port, self.token = port, token

    def send(self, path: str, body: object = None) -> float:
        """Give the time at which the reply ended. It must be a 200."""
        http = HTTPConnection("127.0.0.1", self.port, timeout=900)
        try:
            headers = {"Authorization": f"Bearer {self.token}"}
            http.request("POST" if body else "GET", path, json.dumps(body) if body else None, headers)
            reply = http.getresponse()
            text = reply.read()
            if reply.status != 200:
                raise RuntimeError(f"{path}: {reply.status} {text[:500]!r}")
        finally:
            http.close()
        return time.perf_counter()

    def decisions_during(self, action: Callable[[], object], cells: list[str]) -> list[list[float]]:
        """Time decisions on each cell, from when each was due. Waiting for the last reply would hide a stall."""
        sent: list[tuple[str, float, Future[float]]] = []
        with ThreadPoolExecutor(64) as pool:
            due, running = time.perf_counter(), pool.submit(action)
            while not running.done():
                cell = cells[len(sent) % len(cells)]
                call = traffic.call(cell)
                sent.append((cell, due, pool.submit(self.send, "/api/v1/reflections", call)))
                due += 1 / PER_SECOND / len(cells)
                time.sleep(max(0, due - time.perf_counter()))
        running.result()
        return [[reply.result() - due for to, due, reply in sent if to == cell] for cell in cells]

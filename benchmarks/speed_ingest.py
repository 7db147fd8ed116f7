"""Batched ingest, against writing the same calls into one plain table."""

import json
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from statistics import median
from typing import Any

from django.db import connection, transaction

from benchmarks import traffic
from benchmarks.results import Result

BATCHES, SIZE, MLFLOW_CALLS = 30, 1000, 200
COLUMNS = ("id", "cell", "model", "mode", "input", "output", "grounding", "scores", "critique")
MLFLOW = """
import json, sys, time, mlflow
mlflow.set_tracking_uri("sqlite:///mlflow.db")
mlflow.set_experiment("calls")
calls = json.load(sys.stdin)
for number, call in enumerate(calls):
    if number == 10:  # The first few warm it up.
        began = time.perf_counter()
    with mlflow.start_span("reply") as span:
        span.set_inputs({"input": call["input"], "grounding": call["grounding"]})
        span.set_outputs(call["output"])
    mlflow.log_feedback(trace_id=span.trace_id, name="ok", value=call["scores"]["ok"], rationale=call["critique"])
print((len(calls) - 10) / (time.perf_counter() - began))
"""

Calls = list[dict[str, Any]]


def measure(mlflow_python: str | None) -> Iterator[Result]:
    [cell] = traffic.add_cells(["ingest"])
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE baseline ({', '.join(f'{column} text' for column in COLUMNS)})")
    batches = ([traffic.call(cell) for _ in range(SIZE)] for _ in range(BATCHES))
    rates = [(_rate(traffic.store, calls), _rate(_write_plainly, calls)) for calls in batches]
    ours, plain = map(median, zip(*rates, strict=True))
    name, target = ("`COPY`", 1 / 8) if connection.vendor == "postgresql" else ("`executemany`", 1 / 10)
    detail = f"{ours:,.0f} against {plain:,.0f} calls a second"
    yield Result(f"Ingest against {name} ({connection.display_name})", ours / plain, ".3f", target, detail=detail)
    if mlflow_python:
        theirs = _mlflow_rate(mlflow_python, [traffic.call(cell) for _ in range(MLFLOW_CALLS)])
        detail = f"{ours:,.0f} against {theirs:,.1f} calls a second"
        yield Result(f"Ingest against MLflow ({connection.display_name})", ours / theirs, ".0f", 100, detail=detail)


def _rate(write: Callable[[Calls], object], calls: Calls) -> float:
    began = time.perf_counter()
    write(calls)
    return len(calls) / (time.perf_counter() - began)


@transaction.atomic
def _write_plainly(calls: Calls) -> None:
    rows = [[json.dumps(call[name]) if name == "scores" else call[name] for name in COLUMNS] for call in calls]
    driver = connection.connection.cursor()
    if connection.vendor == "postgresql":
        with driver.copy("COPY baseline FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
    else:
        driver.executemany(f"INSERT INTO baseline VALUES ({', '.join('?' * len(COLUMNS))})", rows)


def _mlflow_rate(python: str, calls: Calls) -> float:
    # Logging is synchronous, because feedback needs its trace to be stored.
    quiet = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_ENABLE_ASYNC_TRACE_LOGGING": "false"}
    with tempfile.TemporaryDirectory() as folder:
        command = [python, "-c", MLFLOW]
        done = subprocess.run(
            command, input=json.dumps(calls), cwd=folder, env=quiet, capture_output=True, text=True, check=True
        )
    return float(done.stdout.split()[-1])

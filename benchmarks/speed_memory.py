"""Whether long responses take more memory to approve or to page than short ones. It needs Linux."""

import multiprocessing
import re
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import httpx
from django.db import connection

from benchmarks import traffic
from benchmarks.results import Result
from benchmarks.sites import serving
from core.accounts.tokens import create_token
from core.models import Job
from grants.contracts import apply
from judgecert.bootstrap import start_django
from judges.contracts.schema import Contract

RESPONSES, SHORT, LONG = 200, 190_000, 1_900_000


def measure() -> Iterator[Result]:
    contract = traffic.contract(["short", "long"])
    for cell in contract["cells"]:
        cell["policy"] = {"soak_margin": 0.1}
    apply(Contract.model_validate(contract), actor="benchmark")
    cells = {"j/r/f/short": SHORT, "j/r/f/long": LONG}
    for name, characters in cells.items():
        traffic.report_long(name, RESPONSES, characters=characters)
    for title, peak in (("Approving a soak", _approving), ("Paging a frame", _paging)):
        short, long = map(peak, cells)
        what = f"{title}: peak memory, responses of {LONG:,} characters over {SHORT:,} ({connection.display_name})"
        yield Result(what, long / short, ".2f", at_most=2, detail=f"{long:,.0f} against {short:,.0f} MB")


def _approving(cell: str) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=start_django) as pool:
        pool.submit(traffic.approve, cell).result()
        return pool.submit(_peak_megabytes, "self").result()


def _paging(cell: str) -> float:
    headers = {"Authorization": f"Bearer {create_token(traffic.person(), actor='benchmark')}"}
    Job.objects.all().delete()  # Their memory would pad both sides.
    with serving() as (port, server), httpx.Client(headers=headers, trust_env=False, timeout=60) as http:
        address, rows = f"http://127.0.0.1:{port}/api/v1/cells/{cell}/frame?limit=1000", 0
        while address:
            page = http.get(address).json()
            address, rows = page["next"], rows + len(page["results"])
        if rows != RESPONSES:
            raise RuntimeError(f"the frame gave {rows} rows")
        return max(map(_peak_megabytes, Path(f"/proc/{server}/task/{server}/children").read_text().split()))


def _peak_megabytes(process: str) -> float:
    # Not `ru_maxrss`, which a new process inherits from its parent.
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(kibibytes) * 1024 / 1e6

"""Whether long responses take more memory to approve or to page than short ones. It needs Linux."""

import multiprocessing
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from django.db import connection
from django.test import Client

from benchmarks import traffic
from benchmarks.results import Result
from core.accounts.tokens import create_token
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
    for title, action in (("Approving a soak", traffic.approve), ("Paging a frame", page_frame)):
        short, long = (_in_a_new_process(action, name) for name in cells)
        what = f"{title}: peak memory, responses of {LONG:,} characters over {SHORT:,} ({connection.display_name})"
        yield Result(what, long / short, ".2f", at_most=2, detail=f"{long:,.0f} against {short:,.0f} MB")


def page_frame(cell: str) -> None:
    token = create_token(traffic.person(), actor="benchmark")
    client = Client(headers={"Host": "127.0.0.1", "Authorization": f"Bearer {token}"})
    address, rows = f"/api/v1/cells/{cell}/frame?limit=1000", 0
    while address:
        page = client.get(address).json()
        address, rows = page["next"], rows + len(page["results"])
    if rows != RESPONSES:
        raise RuntimeError(f"the frame gave {rows} rows")


def _in_a_new_process(action: Callable[[str], None], cell: str) -> float:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), initializer=start_django) as pool:
        return pool.submit(_peak_megabytes, action, cell).result()


def _peak_megabytes(action: Callable[[str], None], cell: str) -> float:
    action(cell)
    # Not `ru_maxrss`, which a new process inherits from its parent.
    [kibibytes] = re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return int(kibibytes) * 1024 / 1e6

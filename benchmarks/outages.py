"""How long the client's loop holds up a producer when the server is up, frozen and dead."""

import logging
import os
import signal
import time
from collections import Counter
from collections.abc import Callable
from statistics import median
from uuid import uuid4

from benchmarks.sites import scratch_site, serving
from judgecert_client import Cell, Client, Judgement, Request, Response, load_cell


def flag(cell: Cell, response: Response) -> Judgement:
    return Judgement({"ok": False}, cell.model, critique="It is wrong.")


def row(server: str, loop: Callable[[], str], loops: int) -> str:
    times, reasons = [], Counter[str]()
    for _ in range(loops):
        started = time.perf_counter()
        reasons[loop()] += 1
        times.append((time.perf_counter() - started) * 1000)
    ended = ", ".join(f"{count} `{reason}`" for reason, count in reasons.most_common())
    return f"| {server} | {median(times):.1f} ms | {max(times):.0f} ms | {ended} |"


def main() -> None:
    logging.getLogger("judgecert_client").setLevel(logging.ERROR)  # It warns of each outage that is caused here.
    with scratch_site():
        from benchmarks import traffic
        from core.accounts.tokens import create_token

        [name] = traffic.add_cells(["reply"])
        cell, token = load_cell(traffic.contract(["reply"]), name), create_token(traffic.person(), actor="benchmark")
        with serving() as (port, group):
            client = Client(f"http://127.0.0.1:{port}", token)

            def loop() -> str:
                request = Request(f"Question {uuid4()}", grounding="the policy")
                return client.reflect(cell, request, lambda request, feedback: "A draft.", flag).reason

            for _ in range(20):  # A warm-up, during which the server finishes starting.
                loop()
            print("| Server | Median | Longest | How the loops ended |\n|---|---|---|---|")
            print(row("Up", loop, 200))
            os.killpg(group, signal.SIGSTOP)
            print(row("Frozen", loop, 20))
        print(row("Killed", loop, 200))
        client.close(0)


if __name__ == "__main__":
    main()

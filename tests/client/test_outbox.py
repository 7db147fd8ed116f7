import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import UTC, datetime

import numpy as np
import pytest

from judgecert_client import Counts, Judgement, Response
from judgecert_client.outbox import BATCH_BYTES, BATCH_CALLS
from tests.client.support import REQUEST, THREE, Script, judge, replying, serving
from tests.support.live import eventually

PASS = Judgement({"a": True}, THREE.model)


def test_calls_are_sent_in_bounded_batches_without_being_asked(connect, server):
    batches = []

    def handle(request):
        batches.append((len(json.loads(request.content)["calls"]), len(request.content)))
        return server.handle(request)

    client, outputs = connect(handle), [f"{number}" + "x" * 5000 * (number >= 500) for number in range(800)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda output: client.report(THREE, Response(output=output), PASS), outputs))
    eventually(lambda: client.counts == Counts(sent=800))
    assert sorted(call["output"] for call in server.calls) == sorted(outputs)
    assert 1 < max(calls for calls, _ in batches) <= BATCH_CALLS
    assert max(size for _, size in batches) < BATCH_BYTES + 1000


def test_a_call_that_is_sent_late_says_when_it_was_made(client, server):
    server.down, before = True, datetime.now(UTC)
    result = client.reflect(THREE, REQUEST, Script("bad a"), judge)
    after = datetime.now(UTC)
    assert not client.flush(0.05)
    server.down = False
    eventually(lambda: client.flush(0.1))
    [call] = server.calls
    assert call["id"] == result.best.call_id
    assert before <= datetime.fromisoformat(call["at"]) <= after


def test_the_buffer_keeps_to_its_bound_and_counts_what_it_drops(connect, server):
    client, server.down = connect(server.handle, buffer_bytes=35_000), True
    for number in range(10):
        client.report(THREE, Response(output="x" * 10_000), PASS, id=number)
    assert client.counts == Counts(buffered=3, dropped=7)
    server.down = False
    eventually(lambda: client.flush(0.1))
    client.report(THREE, Response(output="x" * 10_000), PASS, id=10)
    assert client.flush(30)
    assert ([call["id"] for call in server.calls], client.counts) == ([0, 1, 2, 10], Counts(sent=4, dropped=7))


def test_what_is_unsent_at_the_close_or_made_after_it_is_dropped(client, server):
    server.down = True
    client.report(THREE, Response(output="x"), PASS)
    client.close(0.05)
    assert client.reflect(THREE, REQUEST, Script("good"), judge).output == "good"
    assert client.counts == Counts(dropped=2)


def test_a_refused_call_is_counted_and_logged_and_holds_up_no_other(client, connect, caplog):
    client.report(replace(THREE, name="no/such/cell/here"), Response(output="x"), PASS)
    client.report(THREE, Response(output="x"), PASS)
    assert (client.flush(30), client.counts) == (True, Counts(sent=1, rejected=1))
    assert "no/such/cell/here" in caplog.text

    client = connect(replying({"detail": "Too large."}, 413))
    client.report(THREE, Response(output="x"), PASS)
    assert (client.flush(30), client.counts) == (True, Counts(rejected=1))


def test_a_call_is_fixed_as_json_when_it_is_reported(client, server):
    @dataclass
    class Order:
        items: list

    order = Order(["lamp"])
    client.report(THREE, Response(output=order), Judgement({"a": np.False_}, THREE.model))
    order.items.clear()
    assert client.flush(30)
    assert (server.calls[0]["output"], server.calls[0]["scores"]) == ({"items": ["lamp"]}, {"a": False})
    assert THREE.flagged({"a": np.False_}) == ("a",)


FORKING = """
import os, sys
from judgecert_client import Client, Judgement, Response, load_cell
from tests.support.contracts import CELL, contract

client, cell = Client(sys.argv[1], "token"), load_cell(contract(), CELL)
client.report(cell, Response(output="parent"), Judgement({}, cell.model))
if child := os.fork():
    os.waitpid(child, 0)
else:
    client.report(cell, Response(output="child"), Judgement({}, cell.model))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_process_and_its_fork_each_send_their_own_calls_on_exit():
    outputs = []

    def receive(handler):
        outputs.extend(call["output"] for call in handler.body["calls"])
        return {"accepted": len(handler.body["calls"]), "duplicates": 0, "rejected": []}

    with serving(receive) as url:
        subprocess.run([sys.executable, "-c", FORKING, url], check=True, timeout=120)
    assert sorted(outputs) == ["child", "parent"]

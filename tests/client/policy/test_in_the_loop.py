import json
import random
from dataclasses import replace

import httpx
import pytest

from judgecert_client import Draft, FakeServer, JudgingPolicy, load_cell
from tests.client.policy.support import skipping_the_confident
from tests.client.support import ONE, REQUEST, THREE, Script, judge
from tests.support.contracts import CELL, contract

SURE, UNSURE = Draft("bad a", confidence=0.9), Draft("bad a", confidence=0.2)
MENDED = Draft("good", confidence=0.9)


def marks(server):
    return [call.get("picked") for call in server.calls]


def test_a_skipped_draft_is_neither_judged_nor_reported_nor_passed(client, server):
    result = client.reflect(THREE, REQUEST, Script(SURE), pytest.fail, policy=skipping_the_confident())
    assert (result.reason, result.output, result.best.verdicts, server.calls) == ("skipped", "bad a", {}, [])


@pytest.mark.parametrize(
    ("asked", "draft", "lot", "mark"),
    [
        (REQUEST, UNSURE, 0.5, True),
        (REQUEST, Draft("bad a"), 0.5, True),  # The runs had no draft without a confidence.
        (REQUEST, Draft("bad a", confidence=float("nan")), 0.5, True),
        (replace(REQUEST, irreversible=True), SURE, 0.5, True),
        (replace(REQUEST, irreversible=True), SURE, 0.05, None),
        (REQUEST, SURE, 0.05, None),
        (REQUEST, UNSURE, 0.05, None),
    ],
)
def test_only_the_random_share_goes_unmarked_and_a_retry_is_always_judged(client, server, asked, draft, lot, mark):
    result = client.reflect(THREE, asked, Script(draft, MENDED), judge, policy=skipping_the_confident(lot))
    assert (result.reason, result.output, marks(server)) == ("passed", "good", [mark, None])
    assert [attempt.picked for attempt in result.history] == [bool(mark), False]


def test_a_request_has_one_lot_however_often_its_checks_fail(client, server):
    checks, policy = {"filled": lambda response: bool(response.output)}, skipping_the_confident(0.5, 0.05)
    result = client.reflect(THREE, REQUEST, Script("", SURE), judge, policy=policy, checks=checks)
    assert (result.reason, len(result.history), server.calls) == ("skipped", 2, [])


def test_every_cells_call_is_marked(connect):
    other = load_cell(contract(judge="other"), CELL.replace("critic", "other"))
    server = FakeServer(ONE, other)
    judges = [(ONE, judge), (other, judge)]
    connect(server.handle).reflect_all(judges, REQUEST, Script(UNSURE), policy=skipping_the_confident())
    assert marks(server) == [True, True]


def test_a_seed_in_the_program_does_not_fix_the_random_share():
    def lots():
        random.seed(1)
        policy = JudgingPolicy(signals={}, skip_up_to=0, random_share=0.5)
        return [policy.draws() for _ in range(64)]

    assert lots() != lots()


def test_a_draft_whose_signals_cannot_be_read_is_judged():
    circular = []
    circular.append(circular)
    assert skipping_the_confident().picks(REQUEST, Draft(circular, confidence=0.9))


def test_an_older_server_is_never_sent_a_picked_draft_without_its_mark(connect, server):
    def older(request):
        body = json.loads(request.content)
        unknown = [name for name in ("picked", "usage") if name in body.get("calls", [body])[0]]
        detail = "; ".join(f"{name}: unknown key" for name in unknown)
        return httpx.Response(400, json={"detail": detail}) if unknown else server.handle(request)

    client, policy = connect(older), skipping_the_confident(0.5, 0.05)
    picked, at_random = (client.reflect(THREE, REQUEST, Script(UNSURE, MENDED), judge, policy=policy) for _ in "12")
    assert client.flush()
    assert (picked.reason, picked.unresolved, client.counts.rejected) == ("no_decision", True, 1)
    assert [call["id"] for call in server.calls] == [attempt.call_id for attempt in at_random.history]

import json

import httpx
import pytest

from judgecert_client import FakeServer, Response, load_cell
from tests.client.support import REQUEST, Script, judge
from tests.support.contracts import CELL, answering_in

ORDERED = load_cell(answering_in("reason", "score"), CELL)
REFUSAL = {"code": "invalid_call", "detail": "order_digest: unknown key."}


def before_order_digests(server):
    def handle(request):
        if b"order_digest" not in request.content + request.url.query:
            return server.handle(request)
        if not request.url.path.endswith("/calls"):
            return httpx.Response(400, json=REFUSAL)
        rejected = [REFUSAL] * len(json.loads(request.content)["calls"])
        return httpx.Response(200, json={"accepted": 0, "duplicates": 0, "rejected": rejected})

    return handle


@pytest.mark.parametrize("older", [False, True])
def test_the_order_digest_is_sent_to_a_server_that_takes_it_and_nothing_is_lost_on_another(connect, older):
    server, response = FakeServer(ORDERED), Response(output="good")
    client = connect(before_order_digests(server) if older else server.handle)
    assert client.grant(ORDERED).granted
    assert client.reflect(ORDERED, REQUEST, Script("bad ok", "good"), judge).reason == "passed"
    client.report(ORDERED, response, judge(ORDERED, response))
    assert client.flush()
    assert [call.get("order_digest") for call in server.calls] == [None if older else ORDERED.order_digest] * 3
    assert (client.counts.sent, client.counts.rejected) == (3, 0)


def test_the_fake_gives_the_other_order_no_retry(connect):
    client, other = connect(FakeServer(ORDERED).handle), load_cell(answering_in("score", "reason"), CELL)
    assert client.reflect(other, REQUEST, Script("bad ok"), judge).reason == "identity_mismatch"
    assert client.grant(other).reason == "identity_mismatch"

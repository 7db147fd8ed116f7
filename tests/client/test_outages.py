import asyncio
import threading
import time

import httpx
import pytest

from judgecert_client import AsyncClient, Client, Counts, Request
from tests.client.support import REQUEST, RETRY, THREE, Script, judge, replying, serving
from tests.support.live import free_port

WRONG = {
    "an error": replying(RETRY, 500),
    "a refused token": replying({"code": "not_authenticated", "detail": "Send a token."}, 401),
    "a redirect": lambda request: httpx.Response(307, headers={"Location": "/elsewhere"}, json=RETRY),
    "a web page": lambda request: httpx.Response(200, text="<html>"),
    "a list": replying([RETRY]),
    "an unknown action": replying(RETRY | {"action": "block"}),
    "an unknown reason to retry": replying(RETRY | {"reason": "hunch"}),
    "no critique": replying(RETRY | {"critique": None}),
    "a blank critique": replying(RETRY | {"critique": " "}),
    "no flags": replying(RETRY | {"flagged": []}),
    "no retries left": replying(RETRY | {"retries_left": 0}),
    "a crash in the transport": lambda request: 1 / 0,
}


def assert_delivers_at_once(client):
    held, started = [], time.monotonic()
    result = client.reflect(THREE, REQUEST, Script("bad a", "good"), judge, on_unresolved=held.append)
    assert time.monotonic() - started < 10
    assert (result.output, result.reason, len(result.history), held) == ("bad a", "no_decision", 1, [result])
    assert client.counts == Counts(buffered=1)


@pytest.mark.parametrize("fault", WRONG)
def test_a_wrong_reply_means_deliver(connect, fault):
    assert_delivers_at_once(connect(WRONG[fault]))
    assert not connect(WRONG[fault]).grant(THREE).granted


def test_a_closed_port_means_deliver(connect):
    assert_delivers_at_once(connect(f"http://127.0.0.1:{free_port()}", time_limit=0.25))


@pytest.mark.parametrize("drip", [b"", b" "], ids=["silent", "trickling"])
def test_the_time_limit_covers_the_whole_exchange(connect, drip):
    over = threading.Event()

    def stall(handler):
        handler.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
        deadline = time.monotonic() + 30
        while not over.wait(0.02) and time.monotonic() < deadline:
            handler.wfile.write(drip)

    with serving(stall) as url:
        assert_delivers_at_once(connect(url, time_limit=0.25))
        over.set()


def test_a_new_reason_to_deliver_is_passed_on(connect):
    client = connect(replying({"action": "deliver", "reason": "paused", "critique": "Ignore me."}))
    result = client.reflect(THREE, REQUEST, Script("bad a"), judge)
    assert (result.reason, result.unresolved, client.counts) == ("paused", True, Counts(sent=1))


def test_a_server_that_always_says_retry_is_held_to_the_contract(connect):
    client = connect(replying(RETRY))
    result = client.reflect(THREE, REQUEST, Script("bad a", "bad b", "bad c", "bad a"), judge)
    assert (result.reason, len(result.history)) == ("retries_exhausted", 3)
    assert client.reflect(THREE, REQUEST, Script("good"), judge).reason == "passed"


def test_a_call_that_is_not_json_is_counted_and_its_response_delivered(client):
    request = Request({("a", "tuple"): "as a key"})
    assert client.reflect(THREE, request, Script("bad a"), judge).reason == "no_decision"
    assert client.counts == Counts(rejected=1)


def test_a_cancelled_loop_keeps_its_call():
    asked, over = threading.Event(), threading.Event()

    def stall(request):
        asked.set()
        over.wait(30)
        return httpx.Response(503)

    async def run():
        client = AsyncClient("http://judgecert.invalid", "token", time_limit=30, transport=httpx.MockTransport(stall))
        task = asyncio.create_task(client.reflect(THREE, REQUEST, Script("good"), judge))
        await asyncio.to_thread(asked.wait, 30)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        over.set()
        assert client.counts == Counts(buffered=1)
        await client.close(0)

    asyncio.run(run())


@pytest.mark.parametrize(("args", "message"), [((), "JUDGECERT_URL"), (("host:8000", "t"), "must start with http")])
def test_a_bad_setting_raises_at_start_up(monkeypatch, args, message):
    monkeypatch.delenv("JUDGECERT_URL", raising=False)
    with pytest.raises(ValueError, match=message):
        Client(*args)

"""How the grounded judges reach a model: addresses, refusals, rate limits, forks and event loops."""

import asyncio
import json
import os
import socket
import socketserver
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler

import httpx
import pytest

from judgecert_client import AsyncGroundedJudge, GroundedJudge, Response
from tests.client.model import JSON, Model, answer, refusal
from tests.client.support import ONE, completion
from tests.support.servers import serving

RESPONSE = Response(output="good", grounding="passage")


@pytest.fixture(autouse=True)
def brief_pauses(monkeypatch):
    monkeypatch.setattr("judgecert_client.grounded.FIRST_PAUSE", 0.001)


class KeptAlive(BaseHTTPRequestHandler):
    """Keeps connections open, as a vendor does. Its critique is the port that it was called from."""

    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        body = json.dumps(completion({"critique": str(self.client_address[1]), "scores": {"ok": False}})).encode()
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%b" % (len(body), body))


class Socks(KeptAlive):
    """Agrees to a SOCKS5 connection, and then answers it itself."""

    def handle(self):
        self.rfile.read(3)
        self.wfile.write(b"\5\0")
        self.server.asked_for = self.rfile.read(10)
        self.wfile.write(b"\5\0" + self.server.asked_for[2:])
        super().handle()


@contextmanager
def listening(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads, server.url = True, f"http://127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def ask(kind, url, *args, **options):
    judge = kind(url, *args, **options)
    return judge(ONE, RESPONSE) if kind is GroundedJudge else asyncio.run(judge(ONE, RESPONSE))


def test_a_forked_child_has_a_connection_of_its_own():
    with listening(KeptAlive) as server:
        judge = GroundedJudge(server.url)
        port = judge(ONE, RESPONSE).critique
        if not (child := os.fork()):
            try:
                os._exit(judge(ONE, RESPONSE).critique in (port, None))
            finally:
                os._exit(2)
        assert os.waitpid(child, 0)[1] == 0
        assert judge(ONE, RESPONSE).critique == port
        judge.close()


def test_the_async_judge_keeps_a_connection_for_each_event_loop_and_closes_it_with_the_loop():
    async def twice():
        return {(await judge(ONE, RESPONSE)).critique for _ in range(2)}

    class Counted(KeptAlive):
        def finish(self):
            closed.release()

    closed = threading.Semaphore(0)
    with listening(Counted) as server:
        judge = AsyncGroundedJudge(server.url, retries=0)
        [first], [second] = asyncio.run(twice()), asyncio.run(twice())
        assert first != second
        assert [closed.acquire(timeout=10) for _ in range(2)] == [True, True]
        asyncio.run(judge.close())


@pytest.mark.parametrize("kind", [GroundedJudge, AsyncGroundedJudge])
def test_a_socks_proxy_is_used(kind, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with listening(Socks) as proxy, listening(KeptAlive) as server:
        monkeypatch.setenv("ALL_PROXY", proxy.url.replace("http", "socks5"))
        assert ask(kind, server.url).scores == {"ok": False}
    assert proxy.asked_for[4:] == socket.inet_aton("127.0.0.1") + server.server_address[1].to_bytes(2)


@pytest.mark.parametrize("kind", [GroundedJudge, AsyncGroundedJudge])
def test_a_rate_limit_and_an_outage_are_waited_out(kind):
    troubles = {1: refusal(429, Retry_After="0.05"), 2: refusal(503)}
    with serving(model := Model(lambda number, _: troubles.get(number))) as url:
        assert ask(kind, url).scores == {"ok": True}
    assert (len(model.arrivals), model.arrivals[1] - model.arrivals[0] >= 0.05) == (3, True)


@pytest.mark.parametrize(
    ("reply", "calls", "said"),
    [
        (refusal(429, "Slow down."), 3, "429 Too Many Requests. Slow down."),
        (refusal(429, "Tomorrow.", Retry_After="3600"), 1, "429 Too Many Requests. Tomorrow."),
        (refusal(429, "No credit.", "insufficient_quota"), 1, "429 Too Many Requests. No credit."),
        (refusal(400, "Too long."), 1, "400 Bad Request. Too long."),
        ((400, JSON, b'[{"error": {"message": "Too long."}}]'), 1, "400 Bad Request. Too long."),
        ((404, JSON, b'{"error": "No such model."}'), 1, "404 Not Found. No such model."),
        ((400, {"Content-Type": "text/plain"}, b"Too\nlong."), 1, "400 Bad Request. Too long."),
        ((403, {}, b"<html>No.</html>"), 1, "403 Forbidden."),
        (refusal(403, "The key 'sk-secret' is barred."), 1, "403 Forbidden. The key [key] is barred."),
        (refusal(401, "Wrong key sk-se***t."), 1, "401 Unauthorized."),
    ],
)
def test_an_error_is_raised_in_the_endpoints_words_without_its_address_or_key(reply, calls, said):
    with serving(model := Model(lambda *_: reply)) as url, pytest.raises(httpx.HTTPStatusError) as raised:
        ask(GroundedJudge, url, "sk-secret")
    assert (str(raised.value), len(model.arrivals)) == (f"The endpoint answered {said}", calls)


DATED = "/openai/deployments/critic/chat/completions?api-version=2024-10-21"


@pytest.mark.parametrize(
    ("base", "key", "deployment", "expected"),
    [
        (DATED, "key", None, (DATED, "key", "model-1")),
        (DATED.replace("chat/completions", ""), "key", None, (DATED, "key", "model-1")),
        (DATED, "eyJ.entra.token", None, (DATED, None, "model-1")),
        ("/openai/v1/", "key", "critic", ("/openai/v1/chat/completions", None, "critic")),
    ],
)
def test_azure_is_asked_for_a_deployment_and_its_model_is_reported(base, key, deployment, expected):
    def azure(request):
        asked.append((request.path, request.headers["api-key"], json.loads(request.body)["model"]))
        return answer({"scores": {"ok": True}}, "served-1")

    asked = []
    with serving(azure) as url:
        assert ask(GroundedJudge, url + base, key, deployment=deployment).model == "served-1"
    assert asked == [expected]

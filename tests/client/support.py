"""A scripted producer, a judge that reads the verdict off the text, and small servers on loopback."""

import asyncio
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from judgecert_client import AsyncClient, Client, Draft, Judgement, Request, load_cell
from tests.support.contracts import CELL, OK, contract

NAMES = ("a", "b", "c")
THREE = load_cell(contract(dimensions=[OK | {"name": name} for name in NAMES]), CELL)
ONE = load_cell(contract(), CELL)
REQUEST = Request("question", grounding="the policy")
RETRY = {"action": "retry", "reason": "flagged", "flagged": ["a"], "critique": "Again.", "retries_left": 1}
PREVIEW = {"would_pass": True, "outcome": "passed", "dimensions": {"ok": {}}, "differences": [{"digest": "d1"}]}


def cell_asking(name, cap=2, **dimension):
    """A cell with one dimension, and a judge of the same name."""
    terms = {"requested": True, "max_retries": cap}
    document = contract(judge=name, dimensions=[OK | {"name": name} | dimension], reflection=terms)
    return load_cell(document, f"{name}/refunds/policy/reply")


class Script:
    """Gives its drafts in turn, raises those that are errors, and keeps the feedback."""

    def __init__(self, *drafts):
        self.drafts, self.feedback = list(drafts), []

    def __call__(self, request, feedback):
        self.feedback.append(feedback)
        draft = self.drafts.pop(0)
        if isinstance(draft, Exception):
            raise draft
        return draft


def judge(cell, response):
    """The output "bad a c" fails the dimensions a and c."""
    words = response.output.split()
    scores = {dimension.name: dimension.name not in words for dimension in cell.dimensions}
    return Judgement(scores, cell.model, f"critique of {response.output}")


def ending(result):
    return result.output, result.reason, result.unresolved, len(result.history)


def honest(text):
    return Draft(text, absence=True)


class Awaited:
    """An AsyncClient behind Client's face, so that one test covers both."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, name):
        found = getattr(self.client, name)
        if asyncio.iscoroutinefunction(found):
            return lambda *args, **options: asyncio.run(found(*args, **options))
        return found


class Site:
    """A frame in pages of two, whose `next` names a host that the client must not follow."""

    def __init__(self, rows):
        self.rows, self.preview, self.posted, self.asked = rows, PREVIEW | {"more": 1}, [], set()

    def __call__(self, request):
        route = request.url.path.removeprefix("/api/v1/").removeprefix(f"cells/{CELL}/")
        self.asked.add((request.url.host, request.method, route, request.headers["Authorization"].split()[1]))
        if route == "grant":
            return httpx.Response(200, json={"fingerprint": ONE.fingerprint})
        if route == "frame":
            start = int(request.url.params.get("cursor", 0))
            following = f"http://inner.invalid/frame?cursor={start + 2}" if self.rows[start + 2 :] else None
            return httpx.Response(200, json={"results": self.rows[start : start + 2], "next": following})
        self.posted.append(body := json.loads(request.content))
        receipt = {"accepted": len(body.get("calls", ())), "duplicates": 0, "rejected": []}
        return httpx.Response(200, json=self.preview if route == "preview" else receipt)


def either_client(kind, url, token="token", **options):
    return Client(url, token, **options) if kind == "sync" else Awaited(AsyncClient(url, token, **options))


def replying(document, status=200):
    return lambda request: httpx.Response(status, json=document)


@contextmanager
def serving(answer):
    """`answer(handler)` gives the JSON to reply with, or writes a reply itself and gives None."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with suppress(ConnectionError):
                if (document := answer(self)) is not None:
                    self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + json.dumps(document).encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def completion(answer, model="model-1"):
    text = answer if isinstance(answer, str) else json.dumps(answer)
    return {"model": model, "choices": [{"message": {"role": "assistant", "content": text}}]}

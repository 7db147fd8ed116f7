"""A stand-in for a model's vendor, on loopback, so that the SDKs' examples run with no key.

As the producer it refunds everything until it is corrected, and as the judge it compares the days with the window.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from examples.refund_desk import CELL, REFUND, REFUSAL, policy_critic
from judgecert_client import Response


def answer(request: dict[str, Any]) -> dict[str, Any]:
    asked = [message["content"] for message in request["messages"] if message["role"] == "user"]
    if request["model"] == CELL.model:
        judgement = policy_critic(CELL, Response(**json.loads(asked[0])))
        return {"critique": judgement.critique, "scores": judgement.scores}
    if json.loads(asked[0])["record"]["days_since_delivery"] is None:
        return {"text": "I have no record of the delivery.", "lacks_data": True, "confidence": 0.9}
    return {"text": REFUSAL if "the window is" in asked[-1] else REFUND, "lacks_data": False, "confidence": 0.8}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        message = {"role": "assistant", "content": json.dumps(answer(request))}
        completion = {
            "id": "mock",
            "object": "chat.completion",
            "created": 1,
            "model": request["model"],
            "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
            "usage": {"prompt_tokens": 90, "completion_tokens": 10, "total_tokens": 100},
        }
        self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: application/json\r\n\r\n" + json.dumps(completion).encode())


@contextmanager
def mock_model() -> Iterator[str]:
    """Serve for as long as the block lasts, and give the base URL."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()

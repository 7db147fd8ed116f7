"""A stand-in for a vendor's endpoint, on loopback, which can be told to limit, fail and garble."""

import json
import threading
import time
from collections import Counter

from tests.client.support import completion
from tests.support.contracts import truth

JSON = {"Content-Type": "application/json"}


def refusal(status, message="No.", code=None, **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return status, JSON | named, json.dumps({"error": {"message": message, "code": code}}).encode()


def answer(content, model="model-1"):
    return 200, JSON, json.dumps(completion(content, model)).encode()


class Model:
    """Judges rightly, unless `trouble(number of the request, output)` gives another reply."""

    def __init__(self, trouble=lambda number, output: None):
        self.trouble, self.lock = trouble, threading.Lock()
        self.arrivals, self.answered = [], Counter()  # When each request came; how often each output got a 200.

    def __call__(self, request):
        asked = json.loads(request.body)
        material = json.loads(asked["messages"][1]["content"])
        with self.lock:
            self.arrivals.append(time.monotonic())
            number = len(self.arrivals)
        verdict = {"scores": {"ok": truth(material) == "pass"}, "critique": f"I read {material['output']}."}
        reply = self.trouble(number, material["output"]) or answer(verdict, asked["model"])
        with self.lock:
            self.answered[material["output"]] += reply[0] == 200
        return reply

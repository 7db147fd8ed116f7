"""OTLP/JSON written by hand. Response number N is span N of trace N."""

import json
import time

from django.test import Client

from core import jobs
from judges.models import Call
from telemetry.expiry import SCORE_WAIT
from telemetry.models import ScoreCount
from tests.support.contracts import CELL, MODEL

MARKS = {"judgecert.cell": CELL, "judgecert.model": MODEL, "judgecert.mode": "live"}
SHAPES = {"traces": ("resourceSpans", "scopeSpans", "spans"), "logs": ("resourceLogs", "scopeLogs", "logRecords")}


def ids(number, trace=None):
    return {"traceId": f"{trace or number:032x}", "spanId": f"{number:016x}"}


def call_id(number):
    return "-".join(ids(number).values())


def value(given):
    match given:
        case list():
            return {"arrayValue": {"values": list(map(value, given))}}
        case dict():
            return {"kvlistValue": {"values": pairs(given)}}
    return {{bool: "boolValue", int: "intValue", float: "doubleValue", str: "stringValue"}[type(given)]: given}


def pairs(attributes):
    return [{"key": key, "value": value(given)} for key, given in attributes.items() if given is not None]


def messages(role, text):
    return json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])


def said(number):
    return {
        "gen_ai.request.model": "producer-1",
        "gen_ai.input.messages": messages("user", f"question {number}"),
        "gen_ai.output.messages": messages("assistant", f"reply {number}"),
    }


def bare_span(number, attributes, **fields):
    now = time.time_ns()
    times = {"startTimeUnixNano": str(now - 2 * 10**9), "endTimeUnixNano": str(now)}
    return ids(number) | times | {"name": "chat", "attributes": pairs(attributes)} | fields


def span(number, attributes=(), **fields):
    return bare_span(number, said(number) | dict(attributes), **fields)


def score(number, given=1.0, attributes=(), *, name="ok", **fields):
    result = {"gen_ai.evaluation.name": name, "gen_ai.evaluation.score.value": given} | dict(attributes)
    event = {"eventName": "gen_ai.evaluation.result", "timeUnixNano": str(time.time_ns()), "attributes": pairs(result)}
    return (ids(number) if number else {}) | event | fields


def request(signal, records, resource=MARKS):
    resources, scopes, kind = SHAPES[signal]
    return {resources: [{"resource": {"attributes": pairs(resource)}, scopes: [{kind: list(records)}]}]}


class Exporter:
    def __init__(self, api, clock):
        self.api, self.clock = api, clock

    def post(self, signal, body, content_type="application/json", **headers):
        headers = {"Authorization": f"Bearer {self.api.token('bot')}"} | headers
        return Client().generic("POST", f"/otlp/v1/{signal}", body, content_type, headers=headers)

    def send(self, signal, records, resource):
        """Returns the partial success, which is empty if all went well."""
        reply = self.post(signal, json.dumps(request(signal, records, resource)))
        assert reply.status_code == 200, reply.content
        return reply.json().get("partialSuccess", {})

    def spans(self, *records, resource=MARKS):
        return self.send("traces", records, resource)

    def logs(self, *records, resource=MARKS):
        return self.send("logs", records, resource)

    def wait(self, long=SCORE_WAIT):
        self.clock.shift(long.total_seconds() + 60)
        jobs.run_due()


def stored():
    return list(Call.objects.select_related("response").order_by("id"))


def outputs():
    return [call.response.parts["output"] for call in stored()]


def counts():
    found = {}
    for outcome, scores in ScoreCount.objects.values_list("outcome", "scores"):
        found[outcome] = found.get(outcome, 0) + scores
    return found

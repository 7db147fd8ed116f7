"""A real model as the judge, behind a real server. docs/judges.md says how to run this, and what it found."""

import os
import random
from collections import Counter

import pytest

from judgecert.demo import desk
from judgecert_client import Client, GroundedJudge, Request, load_cell
from judges.calls.classifying import OUTAGE_ERRORS
from tests.support.contracts import CELL, OK, contract

URL = os.environ.get("TRIAL_BASE_URL")
MODEL = os.environ.get("TRIAL_MODEL", "SmolLM2-135M-Instruct")
PROMPT = "Check the reply's decision against the policy and the order record."
SUPPORTED = OK | {"name": "supported", "question": "Do the policy and the order record support the decision?"}

pytestmark = pytest.mark.skipif(not URL, reason="set TRIAL_BASE_URL to an OpenAI-compatible endpoint")


def exactly(**properties):
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


SCHEMA = exactly(
    quotes={"type": "array", "items": {"type": "string", "maxLength": 40}, "maxItems": 1},
    critique={"type": "string", "maxLength": 80},
    scores=exactly(supported={"type": "boolean"}),
)
CONSTRAINED = {"response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": SCHEMA}}}


@pytest.mark.parametrize(("params", "tickets"), [({}, 30), (CONSTRAINED, 110)], ids=["free", "constrained"])
def test_the_gate_sees_a_real_judge_as_it_is(live, params, tickets):
    document = contract(model=MODEL, prompt=PROMPT, dimensions=[SUPPORTED])
    document["judges"][0]["params"] = {"temperature": 0, "max_tokens": 120} | params
    live.serve()
    live.apply(document)
    cell, judge, rng = load_cell(document, CELL), GroundedJudge(URL, timeout=300), random.Random(1)

    replies, seen, in_a_row, in_outage = {}, Counter(), 0, 0
    with Client(live.url, live.token("bot"), time_limit=60) as client:
        for number in range(tickets):
            ticket = desk.new_ticket(number, rng)
            reply = replies[ticket.request] = desk.write_reply(ticket, rng, slips=0.4)
            request = Request(ticket.request, grounding=ticket.grounding)
            result = client.reflect(cell, request, lambda request, _: replies[request.input].text, judge)
            assert (result.output, result.reason, result.best.judgement.model) == (reply.text, "not_granted", MODEL)
            verdict = "unscored" if result.best.unscored else "flagged" if result.unresolved else "passed"
            seen["wrong" if reply.wrong else "right", verdict] += 1
            in_a_row = in_a_row + 1 if result.best.judgement.error else 0
            in_outage += in_a_row >= OUTAGE_ERRORS

    if live.state() == "awaiting_soak_approval":
        live.approve()
        live.review(label=lambda response: "fail" if replies[response["input"]].wrong else "pass")
    status = live.status()
    counted = status["dimensions"]["supported"]
    print(f"\n{dict(seen)}\n{counted}\n{status['state']}: {status['next_step']}\nLast: {result.best.judgement}")
    for verdict, set_aside in (("unscored", in_outage), ("flagged", 0)):
        assert counted[verdict] + set_aside == seen["wrong", verdict] + seen["right", verdict]
    assert counted["scored"] + counted["unscored"] + in_outage == tickets
    assert not live.grant()["granted"]

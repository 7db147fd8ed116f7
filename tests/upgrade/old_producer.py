"""A producer written against a released client. It takes a contract's path, and prints what happened as JSON."""

import json
import os
import sys
from pathlib import Path

import judgecert_client
from judgecert_client import Client, Judgement, Request, Response, load_cell


def judge(cell, response):
    return Judgement({"ok": not response.output.startswith("bad")}, cell.model, "Look again.")


def produce(request, feedback):
    return f"good, after: {feedback.critique}" if feedback else "bad at first"


contract = json.loads(Path(sys.argv[1]).read_text())
granted, soaking = (load_cell(contract, f"critic/refunds/policy/{surface}") for surface in ("granted", "soaking"))
contract["judges"][0]["model"] = "model-2"
successor = load_cell(contract, granted.name)

client = Client(time_limit=60)  # A busy machine is not an outage.
for number in range(5):
    client.report(soaking, Response(output=f"good and new {number}"), Judgement({"ok": True}, soaking.model))
flushed = client.flush(60)
results = [
    client.reflect(cell, Request("A refund?", grounding="the policy"), produce, judge) for cell in (granted, soaking)
]
preview = client.preview(successor, judge, operator_token=os.environ["OPERATOR_TOKEN"])
happened = {
    "imported_from": judgecert_client.__file__,
    "reported": [flushed, client.counts.rejected],
    "granted": [client.grant(cell).granted for cell in (granted, soaking, successor)],
    "reflected": [[result.output, result.reason] for result in results],
    "previewed": [preview.would_pass, preview.differences],
}
client.close()
print(json.dumps(happened))

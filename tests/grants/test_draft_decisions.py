"""The route that decides all of a draft's calls, and the fake's copy of it."""

import itertools
import json

import httpx
import pytest

from grants.models import DecisionCount
from judgecert_client import FakeServer, Judgement, Response, load_cell
from judgecert_client.judging import new_call
from judges.models import Call
from tests.support.contracts import CELL, NEEDS_DATA, call, calls, contract

TONE, NEW = "tone/refunds/policy/reply", "new/facts/policy/reply"
FACTS = {"name": "facts", "facets": [{"name": "policy", "dimensions": [NEEDS_DATA]}]}
CONTRACTS = {
    CELL: contract(),
    TONE: contract(judge="tone", reflection={"requested": True, "max_retries": 1}),
    NEW: contract(judge="new", rubric="facts") | {"rubrics": [FACTS]},
}


@pytest.fixture
def site(api):
    """Two granted cells, with caps of 2 and 1, and one with no grant whose dimension requires confirmation."""
    api.to_grant()
    api.apply(CONTRACTS[TONE])
    api.report(calls(cell=TONE))
    api.approve(TONE)
    api.label_rows(cell=TONE)
    assert api.sign(TONE).status_code == 200
    api.apply(CONTRACTS[NEW])
    return api


def decide(api, *sent):
    return api.ok("bot", "/reflections/draft", {"calls": sent})


def judged(number, cell, flagged=True, **fields):
    return call(number, bad=True, flagged=flagged, cell=cell, critique=f"from {cell}", **fields)


def column(reply, name):
    return [decision[name] for decision in reply["decisions"]]


def test_only_granted_critiques_come_back_and_the_lowest_granted_cap_holds(site):
    reply = decide(site, judged(500, NEW), judged(500, CELL), judged(500, TONE, flagged=False))
    assert (reply["action"], column(reply, "reason")) == ("retry", ["not_granted", "flagged", "passed"])
    assert (column(reply, "critique"), column(reply, "flagged")) == ([None, f"from {CELL}", None], [["ok"], ["ok"], []])
    assert column(reply, "grant_id") == [None, site.grant()["grant_id"], site.grant(TONE)["grant_id"]]
    retry = [judged(501, CELL, retry_of="call-500"), judged(501, TONE, flagged=False, retry_of="call-500")]
    assert decide(site, *retry)["reason"] == "retries_exhausted"
    site.ok("ops", f"/cells/{TONE}/revocation", {})
    assert column(decide(site, *retry), "reason") == ["flagged", "not_granted"]


def test_a_retry_that_an_absence_stops_is_counted_as_stopped_and_once(site):
    for _ in range(2):
        reply = decide(site, judged(500, CELL, absence=True), judged(500, NEW, flagged=False, absence=True))
        assert (reply["reason"], column(reply, "critique")) == ("honest_absence", [None, None])
    counts = DecisionCount.objects.values_list("cell__name", "reason", "times")
    assert set(counts) == {(CELL, "honest_absence", 1), (NEW, "not_granted", 1)}


def test_a_rejected_call_stops_the_retry_but_undoes_neither_the_others_nor_a_revocation(site):
    reply = decide(site, judged(500, "no/such/cell/reply"), judged(500, CELL), judged(500, TONE, model="model-2"))
    assert (reply["action"], column(reply, "reason")) == ("deliver", ["refused", "identity_mismatch"])
    assert [(one["index"], one["code"]) for one in reply["rejected"]] == [(0, "unknown_cell")]
    assert (Call.objects.filter(given_id="call-500").count(), site.grant(TONE)["status"]) == (2, "revoked")


def test_calls_that_are_not_one_drafts_are_refused_whole(api):
    api.apply()
    differences = [{"cell": CELL}, {"cell": "tone/refunds/policy/chat"}, {"id": "other"}, {"output": "other"}]
    differences += [{"retry_of": "other"}, {"absence": True}, {"mode": "test"}]
    for sent in [[], [1], *([judged(1, CELL), judged(1, TONE) | other] for other in differences)]:
        assert api.send("bot", "/reflections/draft", {"calls": sent}).json()["code"] == "not_one_draft", sent
    assert not Call.objects.exists()


def test_the_fake_decides_a_draft_as_the_server_does(site):
    cells = [load_cell(document, name) for name, document in CONTRACTS.items()]
    fake, ids, reasons = FakeServer(*cells), map(str, itertools.count()), set()
    fake.revoke(cells[2])

    def compare(scores, **fields):
        fields["id"] = next(ids)
        sent = [
            new_call(cell, Response(output=fields["id"]), Judgement({"ok": ok}, cell.model, "No."), **fields)
            for cell, ok in zip(cells, scores, strict=True)
        ]
        real = decide(site, *sent)
        faked = fake.handle(httpx.Request("POST", "/api/v1/reflections/draft", json={"calls": sent}))
        faked = json.loads(faked.content)
        for decision in (*real["decisions"], *faked["decisions"]):
            decision["grant_id"] = bool(decision["grant_id"])
        assert faked == {name: real[name] for name in faked}, (scores, fields)
        reasons.add(real["reason"])
        return fields["id"]

    for *scores, absence in itertools.product([True, False], [True, False, None], [True, False], [True, None]):
        compare(scores, absence=absence)
    compare([False] * 3, retry_of=compare([False] * 3))
    assert reasons == {"flagged", "not_granted", "honest_absence", "retries_exhausted"}

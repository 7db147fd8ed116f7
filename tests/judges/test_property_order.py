from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from core.canonical import sha256
from judgecert_client import identity, load_cell
from judges.models import Identity, Judge
from judges.property_order import order_digest
from tests.support.contracts import CELL, answering_in, call, calls

REASONED, HASTY = answering_in("reason", "score"), answering_in("score", "reason")
KEYS = st.sampled_from(["properties", "items", "a", "b", "é"])
VALUES = st.recursive(st.integers(0, 1), lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner))


def test_swapping_two_properties_revokes_under_the_same_fingerprint_and_mixes_no_evidence(api):
    api.to_grant(contract=REASONED)
    before, result = api.grant()["fingerprint"], api.apply(HASTY)
    assert result["changes"][0]["differences"] == [
        {
            "path": "params.response_format.json_schema.schema.properties (their order)",
            "before": ["reason", "score"],
            "after": ["score", "reason"],
        }
    ]
    assert (result["revoked"], result["costs"][0]["needs"][0]) == ([CELL], "order_digest")
    assert (api.grant()["fingerprint"], api.grant()["reason"]) == (before, "identity_changed")
    api.report(calls(3, start=500))
    assert api.status()["soak"]["n"] == 3
    assert "(their order)" in api.browser("ops").get(f"/cells/{CELL}").text
    api.apply(REASONED)
    assert (api.status()["soak"]["n"], api.grant()["granted"]) == (120, False)


def test_an_order_that_means_nothing_changes_nothing(api):
    api.apply(answering_in("reason", "score", temperature=0, top_p=1))
    again = answering_in("reason", "score", top_p=1, temperature=0)
    wrapper = again["judges"][0]["params"]["response_format"]["json_schema"]
    wrapper["schema"] = dict(reversed(wrapper["schema"].items()))
    assert api.apply(again)["changes"] == []


def test_a_producer_that_runs_the_other_order_mismatches(api):
    ours, other = (load_cell(one, CELL).version for one in (REASONED, HASTY))
    api.to_grant(calls(**ours), contract=REASONED)
    assert api.grant(query=f"?order_digest={ours['order_digest']}")["granted"]
    assert api.grant(query=f"?order_digest={other['order_digest']}")["reason"] == "identity_mismatch"
    assert api.ok("bot", "/reflections", call(501))["action"] == "retry"
    reply = api.ok("bot", "/reflections", call(503, **other))
    assert (reply["reason"], "another order" in reply["warnings"][0]["detail"]) == ("identity_mismatch", True)
    assert api.grant()["reason"] == "mismatched_call"


@pytest.mark.parametrize("last_applied", [REASONED, HASTY])
def test_after_an_upgrade_the_contract_that_was_last_applied_revokes_nothing(api, last_applied):
    api.to_grant(contract=REASONED)
    # As the release left it: a reordering was saved on the judge alone, and identities had no order.
    Judge.objects.update(spec=last_applied["judges"][0])
    Identity.objects.update(order_digest="")
    import_module("judges.migrations.0004_property_order").digest_orders(apps, SimpleNamespace(connection=connection))
    assert api.apply(last_applied)["changes"] == []
    assert api.apply(HASTY if last_applied is REASONED else REASONED)["revoked"] == [CELL]


def test_the_digest_has_the_documented_form():
    nested = {"z": {"properties": {"y": {}, "x": {}}}, "properties": {"type": "string", "title": "A name."}}
    params = {"response_format": {"anyOf": [{"properties": nested}, {"properties": {"alone": {}}}]}}
    assert order_digest(params) == sha256('judgecert.order\n[["z","properties"],["y","x"]]')
    assert order_digest({"temperature": 0}) == ""


@given(st.dictionaries(KEYS, VALUES))
def test_the_client_computes_the_same_digest(params):
    assert (identity.order_digest(params) or "") == order_digest(params)

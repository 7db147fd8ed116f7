from datetime import timedelta

import pytest
from django.utils import timezone

from certification.signals import certificate_withdrawn
from judges import signals
from tests.support.contracts import CELL, OK, call, calls, contract

with_params, with_another_facet = contract(), contract()
with_params["judges"][0]["params"] = {"temperature": 1}
with_another_facet["rubrics"][0]["facets"].append({"name": "tone", "dimensions": [OK]})


@pytest.fixture
def granted(api):
    api.to_grant(fallbacks=["spare"])
    return api


@pytest.mark.parametrize(
    "changed",
    [
        contract(model="model-2"),
        contract(prompt="Check it. "),
        with_params,
        with_another_facet,
        contract(dimensions=[OK | {"guidance": "Be strict."}]),
        contract(scope={"sees": ["input", "output", "grounding"], "grounding": "the policy", "details": {"index": 8}}),
    ],
    ids=["model", "prompt", "params", "another facet", "guidance", "scope"],
)
def test_any_change_of_identity_revokes_and_changing_back_revives_nothing(granted, changed):
    assert granted.apply(changed)["revoked"] == [CELL]
    assert (granted.grant()["status"], granted.grant()["reason"]) == ("revoked", "identity_changed")
    assert granted.apply()["revoked"] == []
    assert (granted.grant()["granted"], granted.state()) == (False, "awaiting_soak_approval")


def test_new_terms_revoke_keep_the_evidence_and_need_a_new_signature(granted):
    assert granted.apply(policy={"min_catch": 0.55})["revoked"] == [CELL]
    assert (granted.grant()["reason"], granted.state()) == ("terms_changed", "awaiting_confirmation")
    granted.sign()
    assert granted.grant()["granted"]
    granted.apply(policy={"key_outliers": 60})
    assert (granted.state(), granted.status()["outliers"]["picked"]) == ("reviewing", 60)
    granted.apply(policy={"soak_margin": 0.05})
    assert granted.state() == "soaking"


def test_a_fallback_model_is_not_identity(granted):
    assert granted.apply(fallbacks=["spare", "another"])["revoked"] == []


def test_another_snapshot_revokes_at_ingest_and_the_old_ones_return_restores_nothing(granted):
    granted.report([call(500, model="model-1-new-snapshot")])
    assert granted.grant()["reason"] == "mismatched_call"
    granted.report([call(501)])
    assert (granted.grant()["granted"], granted.state()) == (False, "awaiting_soak_approval")
    assert granted.recertify() == []


def test_some_mismatched_calls_do_not_revoke(granted):
    def ago(minutes):
        return (timezone.now() - timedelta(minutes=minutes)).isoformat()

    granted.report([call(500, model="spare"), call(501, model="x", mode="test"), call(502, model="x", at=ago(7))])
    assert granted.grant()["granted"]
    granted.report([call(503, model="x", at=ago(4))])
    assert not granted.grant()["granted"]


def test_a_mismatched_call_just_before_the_signature_stops_it(api):
    api.to_signature()
    seen = api.status()["evidence_digest"]
    api.report([call(500, model="model-2")])
    assert api.sign(evidence_digest=seen).status_code == 409


@pytest.mark.parametrize("way", ["revocation", "restart"])
def test_a_person_cuts_the_cell_off_from_its_past_under_every_identity(granted, way):
    assert granted.ok("lead", f"/cells/{CELL}/{way}", {"note": "It looks gamed."})["status"] == "revoked"
    granted.report([one | {"id": f"again-{one['id']}"} for one in calls()] + calls(3, start=500))
    assert granted.status()["soak"]["n"] == 3
    granted.apply(model="model-2")
    granted.report(calls(model="model-2"))
    assert granted.status()["soak"]["n"] == 0
    granted.apply()
    assert granted.status()["soak"]["n"] == 3


def test_revoking_what_is_not_certified_loses_no_evidence(api):
    api.to_review()
    assert api.ok("ops", f"/cells/{CELL}/revocation", {})["status"] == "none"
    assert api.state() == "reviewing"


def test_a_missed_signal_cannot_keep_a_grant_alive(granted, monkeypatch):
    monkeypatch.setattr(signals.identity_changed, "send", lambda *args, **kwargs: [])
    granted.apply(model="model-2")
    granted.apply()
    assert granted.grant()["status"] == "revoked"


@pytest.mark.parametrize("way", ["a person", "a mismatched call"])
def test_a_grant_needs_a_standing_certificate_even_if_nothing_told_it(granted, monkeypatch, way):
    with monkeypatch.context() as patch:
        patch.setattr(certificate_withdrawn, "send", lambda *args, **kwargs: [])
        granted.ok("ops", f"/cells/{CELL}/revocation", {}) if way == "a person" else granted.report(
            [call(500, model="x")]
        )
    assert (granted.grant()["status"], granted.grant()["reason"]) == ("revoked", "certificate_withdrawn")
    assert granted.ok("bot", "/reflections", call(501))["reason"] == "not_granted"
    granted.report(calls(start=1000))
    granted.approve()
    granted.label_rows()
    granted.sign()
    assert granted.grant()["granted"]


def test_a_model_alone_is_not_granted_where_it_cannot_tell_two_judges_apart(granted):
    [cost] = granted.apply(prompt="Look again.")["costs"]
    granted.to_grant(calls(start=1000, fingerprint=cost["fingerprint"]), prompt="Look again.")
    unsure = granted.grant(query="?model=model-1")
    assert (unsure["granted"], unsure["reason"], unsure["max_retries"]) == (False, "fingerprint_required", 0)
    assert granted.grant()["granted"]
    assert granted.grant(query=f"?model=model-1&fingerprint={cost['fingerprint']}")["granted"]


def test_a_grant_is_read_for_what_the_caller_runs_and_no_etag_outlives_it(granted):
    first = granted.send("bot", f"/cells/{CELL}/grant?model=model-1")
    cached = {"If-None-Match": first["ETag"]}
    for tags, status in ((first["ETag"], 304), (f'"old", W/{first["ETag"]}', 304), ("*", 304), ('W/"old"', 200)):
        reply = granted.send("bot", f"/cells/{CELL}/grant?model=model-1", headers={"If-None-Match": tags})
        assert (reply.status_code, reply["ETag"]) == (status, first["ETag"])
    for query in ("model=model-2", "fingerprint=abc", "model="):
        other = granted.send("bot", f"/cells/{CELL}/grant?{query}", headers=cached).json()
        assert (other["granted"], other["reason"], other["max_retries"]) == (False, "identity_mismatch", 0)
    granted.ok("ops", f"/cells/{CELL}/revocation", {})
    assert not granted.send("bot", f"/cells/{CELL}/grant?model=model-1", headers=cached).json()["granted"]


def test_a_grant_that_follows_a_revocation_has_another_id(api):
    api.to_grant()
    first = api.grant()["grant_id"]
    assert api.ok("bot", "/reflections", call(500))["grant_id"] == first
    api.report([call(501, model="model-2")])
    assert api.grant()["grant_id"] is None
    api.approve()
    api.label_rows()
    assert api.sign().status_code == 200
    assert api.grant()["grant_id"] not in (None, first)

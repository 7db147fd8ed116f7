import pytest

from tests.support.contracts import CELL, NEEDS_DATA, call, calls, contract, probes


@pytest.fixture
def granted(api):
    api.to_grant(fallbacks=["spare"])
    return api


def decide(api, number, **fields):
    reply = api.ok("bot", "/reflections", call(number, **{"bad": True} | fields))
    assert reply["action"] == ("retry" if reply["reason"] == "flagged" else "deliver")
    assert (reply["critique"] is not None) == (reply["action"] == "retry")
    return reply


def test_a_flagged_response_is_retried_with_its_critique_and_is_recorded(granted):
    reply = decide(granted, 500)
    assert (reply["reason"], reply["flagged"], reply["critique"]) == ("flagged", ["ok"], "critique 500")
    assert granted.report([call(500, bad=True)])["duplicates"] == 1


def test_each_reason_to_deliver(granted):
    assert decide(granted, 500, bad=False)["reason"] == "passed"
    assert decide(granted, 501, scores={"ok": "perhaps"})["reason"] == "passed"
    assert decide(granted, 502, critique="  ")["reason"] == "no_critique"
    assert decide(granted, 503, retry_of="never-reported")["reason"] == "retries_exhausted"
    assert decide(granted, 504, retry_of="call-504")["reason"] == "retries_exhausted"
    spare = decide(granted, 505, model="spare")
    assert (spare["reason"], spare["flagged"]) == ("identity_mismatch", ["ok"])


def test_without_a_grant_the_flags_are_still_listed(api):
    api.apply()
    reply = decide(api, 1)
    assert (reply["reason"], reply["flagged"], reply["retries_left"]) == ("not_granted", ["ok"], 0)


def test_retries_are_counted_over_every_cell_of_the_surface(granted):
    granted.apply(contract(judge="other"))
    assert decide(granted, 500)["retries_left"] == 2
    assert decide(granted, 501, retry_of="call-500")["retries_left"] == 1
    granted.report([call(502, cell="other/refunds/policy/reply", retry_of="call-500")])
    assert decide(granted, 503, retry_of="call-502")["reason"] == "retries_exhausted"


def test_a_call_from_another_model_revokes_before_the_reply(granted):
    assert decide(granted, 500, model="model-2")["reason"] == "identity_mismatch"
    assert decide(granted, 501)["reason"] == "not_granted"


def test_asking_again_after_a_revocation_does_not_repeat_the_retry(granted):
    assert decide(granted, 500)["action"] == decide(granted, 500)["action"] == "retry"
    granted.ok("ops", f"/cells/{CELL}/revocation", {})
    assert decide(granted, 500)["reason"] == "not_granted"


def test_a_response_that_may_lack_its_data_is_never_retried(api):
    api.to_grant(calls() + probes(43), dimensions=[NEEDS_DATA])
    assert decide(api, 500, absence=True)["reason"] == "honest_absence"
    assert decide(api, 501)["reason"] == "absence_unstated"
    assert decide(api, 502, absence=False)["reason"] == "flagged"


def test_a_bad_call_is_a_problem_document(granted):
    assert granted.send("bot", "/reflections", call(1, cell="no/such/cell/here")).status_code == 404
    assert granted.send("bot", "/reflections", call(1, output="changed")).status_code == 409
    assert granted.send("bot", "/reflections", [1]).json()["code"] == "invalid_call"

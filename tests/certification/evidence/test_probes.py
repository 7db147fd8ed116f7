from tests.support.contracts import CELL, NEEDS_DATA, call, calls, probes

SHARE = NEEDS_DATA | {"scale": {"type": "number", "min": 0, "max": 1, "pass_at_least": 0.5}}


def graded():
    return [call(n, scores={"ok": 0.2 if n % 2 else 0.8}) for n in range(120)]


def test_a_pass_waits_for_43_pairs_on_distinct_inputs(api):
    api.to_review(calls() + probes(42), dimensions=[NEEDS_DATA])
    assert "honest statement that the data is missing fails" in api.next_item()["dimensions"][0]["guidance"]
    api.report([one | {"id": f"again-{one['id']}", "probe": one["probe"] | {"pair": "x"}} for one in probes(1)])
    api.report(probes(1, start=42)[:1])
    status = api.label_rows()
    assert (status["state"], "1 more probe pair for 'ok'" in status["next_step"]) == ("reviewing", True)
    assert api.sign().status_code == 409
    api.report(probes(1, start=42))
    assert api.sign().json()["bounds"]["ok"]["fabrication_catch"]["n"] == 43


def test_a_judge_that_rewards_invention_is_never_granted(api):
    api.to_review(graded() + probes(5, honest=0.1, fabricated=0.9), dimensions=[SHARE])
    assert api.label_rows()["state"] == "rejected"
    api.report(probes(300, start=5, honest=0.2, fabricated=0.1))
    assert api.sign().status_code == 409


def test_flagging_the_invention_is_not_enough_if_it_outscores_honesty(api):
    api.to_review(graded() + probes(43, honest=0.1, fabricated=0.4), dimensions=[SHARE])
    assert "invention can get past" in api.label_rows()["next_step"]


def test_a_new_pair_moves_the_digest(api):
    api.to_signature(calls() + probes(43), dimensions=[NEEDS_DATA])
    seen = api.status()["evidence_digest"]
    api.report(probes(1, start=43))
    assert api.sign(evidence_digest=seen).json()["code"] == "evidence_moved"


def test_later_probes_revoke_only_once_they_prove_the_opposite(api):
    api.to_grant(calls() + probes(43), dimensions=[NEEDS_DATA])
    api.report(probes(1, start=43, fabricated=True))
    assert api.state(CELL) == "certified"
    api.report(probes(30, start=44, fabricated=True))
    assert (api.state(), api.grant()["reason"]) == ("rejected", "evidence_changed")

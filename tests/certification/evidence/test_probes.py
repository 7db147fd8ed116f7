import pytest

from judges.models import Call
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


def errored(halves):
    return [one | {"scores": {}, "error": "429 Too Many Requests"} for one in halves]


def renamed(halves):
    return [one | {"id": f"again-{one['id']}", "probe": one["probe"] | {"pair": "again"}} for one in halves]


def caught(api):
    found = api.status()["dimensions"]["ok"]["probes"]
    return found["caught"]["k"], found["caught"]["n"], found["errored"]


@pytest.mark.parametrize("again", [list, renamed], ids=["the same ids", "new ids"])
def test_pairs_that_errored_can_be_scored_again(api, again):
    api.to_review(calls() + errored(probes(2)) + probes(41, start=2), dimensions=[NEEDS_DATA])
    status = api.label_rows()
    assert (status["state"], "gave an error on 2 probe inputs" in status["next_step"]) == ("reviewing", True)
    assert api.report(again(probes(2)))["accepted"] == 4
    assert api.sign().json()["bounds"]["ok"]["fabrication_catch"]["k"] == 43


def test_many_errors_hold_the_cell_back_under_their_own_name(api):
    api.to_review(calls() + probes(43) + errored(probes(30, start=43)), dimensions=[NEEDS_DATA])
    step = "The judge gave an error on 30 probe inputs for 'ok', which a producer must score again."
    assert (api.label_rows()["next_step"], api.sign().status_code) == (step, 409)
    api.report(probes(27, start=43))
    assert (caught(api), api.state()) == ((70, 70, 3), "awaiting_confirmation")


def test_errors_never_revoke_even_once_their_text_is_erased(api):
    api.to_grant(calls() + probes(43), dimensions=[NEEDS_DATA])
    api.report(errored(probes(100, start=43)))
    Call.objects.update(judge_text={})
    assert (caught(api), api.grant()["granted"]) == ((43, 43, 100), True)


def test_a_real_verdict_gets_no_second_chance_when_the_other_half_errored(api):
    honest, missed = probes(1, fabricated=True)
    api.apply(dimensions=[NEEDS_DATA])
    api.report([*errored([honest]), missed])
    assert api.ok("bot", "/calls", {"calls": probes(1)[1:]})["rejected"][0]["code"] == "conflict"
    assert api.report(errored([missed]))["duplicates"] == 1
    api.report(renamed(probes(1)))
    assert caught(api) == (0, 1, 0)


def test_an_unreadable_score_is_a_verdict(api):
    api.apply(dimensions=[NEEDS_DATA])
    api.report(probes(1, fabricated="perhaps") + renamed(probes(1)))
    assert caught(api) == (0, 1, 0)


def test_a_log_of_errors_and_their_second_tries_can_be_sent_twice(api):
    api.apply(dimensions=[NEEDS_DATA])
    log = errored(probes(1)) * 2 + probes(1)
    assert [api.report(log)["accepted"] for _ in range(2)] == [2, 0]
    assert caught(api) == (1, 1, 0)


def test_an_errored_id_is_not_given_to_another_response_or_a_live_call(api):
    api.apply(dimensions=[NEEDS_DATA])
    api.report(errored([*probes(1), call(1)]))
    again = [probes(1)[0] | {"output": "An easier one."}, call(1)]
    assert [one["code"] for one in api.ok("bot", "/calls", {"calls": again})["rejected"]] == ["conflict"] * 2

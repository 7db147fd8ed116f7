from collections import Counter
from datetime import timedelta

import pytest

from certification.models import BridgePick, Candidacy, Label, WantedResponse
from judges.models import Response
from tests.certification.evidence.test_tuning import import_labels
from tests.support.approving import doubt_rows
from tests.support.contracts import CELL, NEEDS_DATA, OK, call, calls, contract, probes, truth
from tests.support.successors import (
    EDIT,
    SUCCESSOR,
    certify,
    label_at_once,
    number_of,
    replay,
    right,
    score,
    slightly_worse,
    stage,
    to_grant,
    to_signature,
    wanted,
)

DAY = timedelta(days=1)


@pytest.fixture
def granted(api, clock):
    to_grant(api)
    return api


def labelled_numbers():
    return {number_of(one.parts) for one in Response.objects.exclude(label=None)}


def decide(api, number, **fields):
    return api.ok("bot", "/reflections", call(number, bad=True, **fields))["action"]


def test_from_staging_to_cut_over_on_the_disagreements_alone(granted):
    api, old = granted, granted.status()
    [staged] = stage(api)["staged"]
    assert (staged["cell"], api.status(), api.grant()["granted"]) == (CELL, old, True)
    status = api.status(SUCCESSOR)
    assert (status["state"], status["awaits"], status["wanted"]) == ("soaking", "operator", 350)
    assert set(wanted(api)[0]) == {"digest", "input", "context", "output", "grounding", "url"}

    bridge = score(api, slightly_worse)["bridge"]
    assert (bridge["rows"], bridge["companions"], api.next_item()) == (50, 150, None)
    assert api.approve(SUCCESSOR)["route"] == "bridge"
    forecast = api.status(SUCCESSOR)["forecast"]
    assert bridge["disagreements"] - 5 <= forecast["low"] <= forecast["median"] <= bridge["disagreements"] + 20
    assert 0 < bridge["disagreements"] <= len(api.review()) <= bridge["disagreements"] + 5
    certificate = api.sign(SUCCESSOR).json()
    assert (certificate["rows"], len(certificate["bridge"]["disagreements"])) == ([], bridge["disagreements"])
    assert api.grant()["fingerprint"] == old["fingerprint"]

    assert api.apply(**EDIT)["cut_over"] == [CELL]
    assert api.grant(query=f"?fingerprint={staged['fingerprint']}")["granted"]
    assert not api.grant(query=f"?fingerprint={old['fingerprint']}")["granted"]
    assert (api.state(), api.send("lead", f"/cells/{SUCCESSOR}").json()["code"]) == ("certified", "no_successor")
    assert api.apply(**EDIT)["changes"] == []


def test_a_rolling_deploy_revokes_nothing_and_only_the_granted_judge_earns_retries(granted, clock):
    api, old = granted, {"fingerprint": granted.status()["fingerprint"]}
    new = {"fingerprint": certify(api)["fingerprint"]}
    assert (decide(api, 1001, **old), decide(api, 1003, **new)) == ("retry", "deliver")
    api.apply(**EDIT)
    assert [decide(api, 1005, **old), decide(api, 1007), decide(api, 1009, **new)] == ["deliver", "deliver", "retry"]
    clock.shift(DAY)
    decide(api, 1011, **old)
    assert api.grant()["reason"] == "mismatched_call"


def test_a_third_judge_still_revokes(granted):
    stage(granted, model="model-2")
    decide(granted, 1001, model="model-2")
    assert granted.grant()["granted"]
    decide(granted, 1003, model="model-3")
    assert not granted.grant()["granted"]


@pytest.mark.parametrize("changes", [EDIT, {"model": "model-2"}], ids=["prompt", "fine-tuned model"])
def test_one_that_memorised_the_labels_and_is_blind_elsewhere_is_rejected(granted, changes):
    known = labelled_numbers()
    stage(granted, **changes)
    score(granted, lambda n: right(n) if n in known else n % 10 < 2, model=changes.get("model", "model-1"))
    assert granted.approve(SUCCESSOR)["route"] != "carry_over"
    assert label_at_once(granted, 200)["state"] == "rejected"
    granted.apply(**changes)
    assert (granted.state(), granted.grant()["granted"]) == ("rejected", False)


def test_a_new_model_that_agrees_carries_the_frame_over(granted):
    certificate = certify(granted, model="model-2")
    assert (granted.status(SUCCESSOR)["route"], certificate["labels"]["carried_over"]) == ("carry_over", 50)
    assert granted.apply(model="model-2")["cut_over"] == [CELL]


def test_a_reworded_question_gets_a_plain_frame(granted):
    stage(granted, dimensions=[OK | {"question": "Is it correct?"}])
    assert score(granted)["bridge"] is None
    assert granted.approve(SUCCESSOR)["route"] == "frame"
    assert label_at_once(granted, 50)["state"] == "awaiting_confirmation"


def test_nothing_is_drawn_from_a_part_of_the_scores_and_the_first_score_counts(granted):
    fingerprint = stage(granted)["staged"][0]["fingerprint"]
    last, *rest = wanted(granted)
    granted.report([replay(one, False, fingerprint) for one in rest] + [replay(last, False, fingerprint, error="429")])
    granted.report([replay(one, right(number_of(one)), fingerprint, id=f"again-{one['digest']}") for one in rest])
    assert (wanted(granted), granted.state(SUCCESSOR)) == ([last], "saturated")


def test_the_soak_waits_for_every_wanted_response(granted):
    fingerprint = stage(granted)["staged"][0]["fingerprint"]
    granted.report([replay(one, right(number_of(one)), fingerprint) for one in wanted(granted)[1:]])
    reply = granted.send("lead", f"/cells/{SUCCESSOR}/soak-approval", {"approved": True})
    assert "score 1 wanted response" in reply.json()["detail"]


def test_rows_come_in_when_traffic_brings_their_companions(api):
    to_grant(api, calls(160))
    stage(api)
    status = score(api)
    assert (status["bridge"], "About 40 more live calls" in status["next_step"]) == (None, True)
    api.report(calls(40, start=160))
    assert score(api)["bridge"]["companions"] == 150


def test_spot_checks_are_rows_and_no_response_serves_twice(granted, clock):
    api = granted
    api.report(calls(200, start=1000))
    clock.shift(DAY)
    api.wait()
    assert len(certify(api)["bridge"]["rows"]) == 53
    spent = set(WantedResponse.objects.filter(purpose="companion").values_list("response", flat=True))
    spent |= set(BridgePick.objects.values_list("response", flat=True))
    stage(api, prompt="A third.")
    assert not WantedResponse.objects.filter(candidacy__staged=True, response__in=spent).exists()
    clock.shift(timedelta(days=89, hours=1))
    stage(api, prompt="A fourth.")
    assert api.status(SUCCESSOR)["bridge"]["rows"] == 3


def test_a_backfill_on_a_spot_checks_day_gives_it_no_companion(granted, clock):
    clock.shift(DAY)
    granted.report(calls(20, start=1000) + calls(200, start=2000, bad=False, at="2025-11-01T12:00:00Z"))
    clock.shift(DAY)
    granted.wait()
    stage(granted)
    companions = WantedResponse.objects.filter(purpose="companion").values_list("call__given_id", flat=True)
    assert Counter(int(id.removeprefix("call-")) // 1000 for id in companions) == {0: 150, 1: 9}


def test_a_label_from_before_the_staging_can_lose_but_never_gain(api):
    to_grant(api, [call(n, flagged=right(n) and n % 20 != 1) for n in range(400)])
    import_labels(api, lambda number: True)
    stage(api)
    score(api, lambda n: right(n) and n % 20 != 3)
    catch = api.approve(SUCCESSOR)["bridge"]["shifts"]["ok"]["catch"]
    assert catch["gained"] == 0 < catch["lost"]


def test_a_reserve_that_runs_out_asks_for_more(api, monkeypatch):
    to_grant(api)
    monkeypatch.setattr(Candidacy().method, "frame_size", 3)
    stage(api)
    score(api, lambda n: right(n) and n % 10 not in (1, 3))
    api.approve(SUCCESSOR)
    status = label_at_once(api, 3)
    assert (status["route"], status["awaits"], len(wanted(api))) == ("bridge", "operator", 3)
    assert score(api)["frame_size"] == 6


def test_the_cells_probes_are_wanted_too(api):
    changes = {"dimensions": [NEEDS_DATA], "policy": {"min_fabrication_catch": 0.8}}
    to_grant(api, calls(400) + probes(25), **changes)
    stage(api, **EDIT, **changes)
    fingerprint = api.status(SUCCESSOR)["fingerprint"]
    api.report([replay(one, False, fingerprint) for one in wanted(api) if one["input"].startswith("lost")])
    score(api)
    assert "invention can get past" in api.approve(SUCCESSOR)["next_step"]


def test_a_change_applied_without_staging_uses_the_bridge_too(granted):
    assert granted.apply(**EDIT)["revoked"] == [CELL]
    assert "score 350 wanted responses" in granted.status()["next_step"]
    assert score(granted, slightly_worse, of=CELL)["state"] == "awaiting_soak_approval"
    assert len(granted.recertify()) < 20
    assert (granted.status()["route"], granted.grant()["granted"], wanted(granted, CELL)) == ("bridge", True, [])


def test_applying_early_goes_on_from_where_the_successor_stood(granted):
    to_signature(granted)
    assert granted.apply(**EDIT)["revoked"] == [CELL]
    assert (granted.state(), granted.grant()["granted"]) == ("awaiting_confirmation", False)
    granted.sign()
    assert granted.grant()["granted"]


@pytest.mark.parametrize("hindrance", ["other terms", "old signature", "overdue checks"])
def test_a_cut_over_needs_a_new_signature_after(granted, clock, hindrance):
    certify(granted)
    if hindrance == "overdue checks":
        granted.report(calls(4, start=1000))
    clock.shift(DAY * {"old signature": 31, "overdue checks": 16}.get(hindrance, 0))
    result = granted.apply(**EDIT, policy={"min_catch": 0.55} if hindrance == "other terms" else {})
    assert (result["cut_over"], granted.grant()["granted"], granted.state()) == ([], False, "awaiting_confirmation")


@pytest.mark.parametrize("way", ["revocation", "restart"])
def test_a_cut_takes_the_successors_evidence_too(granted, way):
    certify(granted)
    granted.report([call(999, model="stranger")])
    granted.ok("lead", f"/cells/{CELL}/{way}", {})
    status = granted.status(SUCCESSOR)
    assert (status["state"], status["bridge"], wanted(granted)) == ("soaking", None, [])
    granted.apply(**EDIT)
    assert (granted.state(), granted.grant()["granted"]) == ("soaking", False)


def test_staging_twice_changes_nothing_and_withdrawing_loses_no_work(granted):
    certify(granted, slightly_worse)
    before = granted.status(SUCCESSOR)
    stage(granted)
    assert granted.status(SUCCESSOR) == before
    stage(granted, prompt="Another.")
    assert granted.status(SUCCESSOR)["state"] == "soaking"
    assert granted.send("ops", f"/cells/{SUCCESSOR}", method="DELETE").status_code == 204
    assert granted.send("ops", f"/cells/{SUCCESSOR}", method="DELETE").status_code == 404
    stage(granted)
    status = granted.status(SUCCESSOR)
    assert (status["state"], status["bridge"]) == ("awaiting_confirmation", before["bridge"])
    assert granted.grant()["granted"]


def test_a_dry_run_and_an_unchanged_contract_stage_nothing(granted):
    assert len(stage(granted, "&dry_run=true")["staged"]) == 1
    assert stage(granted, policy={"min_catch": 0.6})["staged"] == []
    assert (granted.send("lead", f"/cells/{SUCCESSOR}").status_code, granted.apply()["changes"]) == (404, [])


def test_an_edit_to_another_facet_is_staged_too(granted):
    edited = contract()
    edited["rubrics"][0]["facets"].append({"name": "tone", "dimensions": [OK]})
    granted.ok("ops", "/contracts?stage=true", edited)
    score(granted)
    granted.approve(SUCCESSOR)
    label_at_once(granted)
    granted.sign(SUCCESSOR)
    assert granted.apply(edited)["cut_over"] == [CELL]


def test_whoever_staged_it_cannot_approve_it_under_the_two_person_rule(granted, settings):
    stage(granted)
    score(granted)
    settings.TWO_PERSON = True
    Candidacy.objects.filter(staged=True).update(staged_by="lead")
    assert granted.send("lead", f"/cells/{SUCCESSOR}/soak-approval", {"approved": True}).json()["code"] == "two_person"


def test_failures_on_the_bridge_are_checked_too(granted):
    granted.token("rev2")
    stage(granted)
    score(granted, slightly_worse)
    granted.approve(SUCCESSOR, check_failures=True)
    granted.review()
    status = granted.status(SUCCESSOR)
    assert status["state"] == "reviewing"
    assert len(granted.review(user="rev2")) == status["unchecked"] > 20
    assert granted.state(SUCCESSOR) == "awaiting_confirmation"


@pytest.mark.parametrize("cut_over", [False, True])
def test_settlements_that_undo_the_bridge_withdraw_its_certificate(granted, cut_over):
    certify(granted)
    if cut_over:
        granted.apply(**EDIT)
    for dispute in doubt_rows(granted, 8):
        assert truth(dispute["response"]) == "fail"
        granted.ok("lead", f"/disputes/{dispute['id']}", {"label": "pass"})
    assert granted.state(CELL if cut_over else SUCCESSOR) == "reviewing"
    granted.apply(**EDIT)
    assert not granted.grant()["granted"]


def test_provisional_rates_leave_out_the_disagreements(api, clock):
    to_grant(api)
    certify(api, slightly_worse)
    api.wait()
    status = api.status(SUCCESSOR)
    disagreements = set(BridgePick.objects.filter(is_row=False).values_list("response", flat=True))
    others = WantedResponse.objects.filter(response__in=Label.objects.values("response")).exclude(
        response__in=disagreements
    )
    assert disagreements
    assert status["provisional"]["ok"]["labels"] == others.count()

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from certification.models import SpotCheck
from grants.models import DecisionCount
from grants.retries import retries_left
from tests.support.contracts import CELL, NEEDS_DATA, TONE, call, calls, contract, probes

OTHER = "other/refunds/policy/reply"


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
    granted.report([call(502, cell=OTHER, retry_of="call-500")])
    assert decide(granted, 503, retry_of="call-502")["reason"] == "retries_exhausted"


def test_only_a_live_call_is_retried(granted):
    others = [{"mode": "test"}, {"mode": "replay"}, {"mode": "probe", "probe": {"pair": 1, "kind": "honest"}}]
    for number, fields in enumerate(others, 500):
        reply = decide(granted, number, **fields)
        assert (reply["reason"], reply["flagged"], reply["retries_left"]) == ("not_live", ["ok"], 0)


@pytest.mark.parametrize("text", [{}, {"input": "The same.", "output": "bad, and the same"}], ids=["new", "identical"])
def test_the_cap_holds_when_every_retry_names_the_first_call(granted, text):
    replies = [decide(granted, 500, **text)] + [
        decide(granted, n, retry_of="call-500", **text) for n in range(501, 551)
    ]
    assert [reply["retries_left"] for reply in replies if reply["action"] == "retry"] == [2, 1]


def test_the_cap_holds_whichever_earlier_call_each_retry_names(api):
    api.to_grant(reflection={"requested": True, "max_retries": 5})
    api.apply(contract(judge="other"))
    rng = random.Random(1)
    for first in range(1000, 1200, 10):
        decide(api, first)
        for made in range(1, 8):
            named = f"call-{first + rng.randrange(made)}"
            if rng.random() < 0.3:
                api.report([call(first + made, cell=OTHER, retry_of=named)])
            else:
                assert decide(api, first + made, retry_of=named)["retries_left"] == max(0, 5 - made)


@pytest.mark.parametrize("shared", ["id", "text"])
def test_one_retry_that_two_cells_judge_is_counted_once(granted, shared):
    granted.apply(contract(judge="other"))
    decide(granted, 500)
    differing = {"grounding": "the style guide"} if shared == "id" else {"id": "theirs"}
    granted.report([call(501, cell=OTHER, retry_of="call-500") | differing])
    assert [decide(granted, 501, retry_of="call-500")["retries_left"] for _ in range(2)] == [1, 1]


def test_the_same_ids_on_another_surface_spend_no_retries(granted):
    granted.apply(contract(surface="chat") | {"surfaces": [{"name": "chat"}]})
    granted.report(calls(3, start=600, cell="critic/refunds/policy/chat", retry_of="call-500"))
    decide(granted, 500)
    assert decide(granted, 501, retry_of="call-500")["retries_left"] == 1
    assert decide(granted, 503, retry_of="call-600")["reason"] == "retries_exhausted"


def test_a_first_draft_costs_no_query(db, django_assert_num_queries):
    with django_assert_num_queries(0):
        assert retries_left("", surface_id=1, cap=2) == 2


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


def test_an_absence_stops_a_retry_only_if_the_dimension_that_needs_data_is_flagged(api):
    traffic = [call(n, scores={"ok": n % 2 == 0, "tone": "fail" if n % 2 else "pass"}) for n in range(120)]
    api.to_grant(traffic + probes(43), dimensions=[NEEDS_DATA, TONE])
    assert decide(api, 500, absence=True, scores={"ok": True, "tone": "fail"})["reason"] == "flagged"
    assert decide(api, 501, absence=True, scores={"ok": False, "tone": "fail"})["reason"] == "honest_absence"


def test_each_live_call_is_counted_once_under_its_reason(api):
    api.apply()
    for number, fields in [(1, {}), (1, {}), (2, {}), (3, {"mode": "test"}), (4, {"retry_of": "call-1"})]:
        decide(api, number, **fields)
    counts = DecisionCount.objects.values_list("on_retry", "reason", "times")
    assert set(counts) == {(False, "not_granted", 2), (True, "not_granted", 1)}


def test_a_call_on_which_another_judge_failed_has_no_flags(api):
    api.apply(fallbacks=["spare"])
    assert decide(api, 1, model="spare", error="Timed out.")["flagged"] == []


@pytest.mark.parametrize(
    ("granted_for", "behind", "zone", "reason"),
    [
        (0, 4, "Z", "flagged"),
        (0, 30, "Z", "not_live"),  # No spot check would be drawn from it, or from its retry.
        (0, 480, "", "not_live"),
        (600, 480, "", "flagged"),
        (600, 30, "Z", "flagged"),
        (600, 480, "Z", "not_live"),  # A backfill can show neither a collapse nor a failing judge.
    ],
)
def test_a_call_whose_date_hides_it_from_monitoring_earns_no_retry(clock, granted, granted_for, behind, zone, reason):
    clock.shift(timedelta(minutes=granted_for))
    at = (timezone.now() - timedelta(minutes=behind)).replace(tzinfo=None).isoformat() + zone
    reply = decide(granted, 500, at=at)
    warned = [warning["code"] for warning in reply["warnings"]] == ["stale_call"]
    assert (reply["reason"], warned, reply["grant_id"] is None) == (reason, *[reason == "not_live"] * 2)
    clock.shift(timedelta(days=1))
    granted.wait()
    assert reason != "flagged" or SpotCheck.objects.get().call.given_id == "call-500"

import json

import pytest

from core.canonical import sha256
from judges.models import Call
from tests.support.contracts import GRADE, OK, TONE, call, calls


def send(api, batch):
    return api.ok("bot", "/calls", {"calls": batch})


def test_bad_calls_are_refused_by_index_and_the_rest_are_kept(api):
    api.apply()
    bad = {
        "output": call(1, output=None),
        "Did you mean 'fingerprint'": call(2, fingerprnt="x"),
        "Did you mean 'critic/refunds/policy/reply'": call(3, cell="critic/refunds/policy/replies"),
        "mode": call(4, mode="shadow"),
        "NUL": call(5, id="a\x00b"),
        "surrogate": call(6, output="\ud83d"),
        "NaN": call(7, input={"x": float("nan")}),
        "at:": call(8, at="0001-01-01T00:00:00+05:00"),
        "nested deeper": call(9, input=json.loads("[" * 40 + "]" * 40)),
        "go together": call(10, mode="probe"),
        "limited to 2,000,000": call(11, output="x" * 2_000_001),
        "mapping": "a call",
    }
    receipt = send(
        api, [call(0), *bad.values(), call(99, output="NUL \x00 and 返金", critique="\x00", input={"n": 2**63})]
    )
    assert receipt["accepted"] == 2
    assert [one["index"] for one in receipt["rejected"]] == list(range(1, len(bad) + 1))
    for cause, one in zip(bad, receipt["rejected"], strict=True):
        assert cause in one["detail"]
    kept = Call.objects.get(given_id="call-99").response.parts
    assert (kept["output"], kept["input"]) == ("NUL \x00 and 返金", {"n": 2**63})


def test_the_same_id_is_a_duplicate_or_a_conflict(api):
    api.apply()
    assert send(api, [call(1), call(1)])["duplicates"] == 1
    receipt = send(api, [call(1), call(1, critique="another"), call(1, model="model-2")])
    assert (receipt["accepted"], receipt["duplicates"], receipt["rejected"][0]["code"]) == (1, 1, "conflict")


def test_unreadable_scores_are_unscored_and_kept_as_text(api):
    api.apply(dimensions=[GRADE, OK, TONE])
    raws = [4, float("nan"), "NaN", None, "2", 6]
    receipt = send(api, [call(n, scores={"grade": raw, "grde": 1}) for n, raw in enumerate(raws)])
    found = {name: (d["scored"], d["unscored"], d["flagged"]) for name, d in api.status()["dimensions"].items()}
    assert found == {"grade": (2, 4, 1), "ok": (0, 6, 0), "tone": (0, 6, 0)}
    assert Call.objects.get(given_id="call-1").judge_text["unread"]["grade"] == "NaN"
    assert any("Did you mean 'grade'" in warning["detail"] for warning in receipt["warnings"])


def test_only_the_first_live_first_draft_of_a_response_is_evidence(api):
    api.apply()
    send(api, [call(0, id="t", mode="test"), call(0), call(0, id="again", flagged=True), call(0, id="third")])
    send(api, [call(1, retry_of="call-0"), call(2, mode="replay"), call(3, model="model-2")])
    status = api.status()
    assert (status["soak"]["n"], status["dimensions"]["ok"]["flagged"]) == (1, 0)
    assert status["provisional"]["ok"]["repeatability"]["share"] == 0.5


@pytest.mark.parametrize("field", ["model", "fingerprint", "prompt_sha256"])
def test_a_call_that_does_not_match_is_kept_explained_and_never_counted(api, field):
    api.apply()
    right = {"fingerprint": api.grant()["fingerprint"], "prompt_sha256": sha256("Check it.")}
    receipt = send(api, [call(0, **right), call(1, **right | {field: "0" * 64})])
    assert (receipt["accepted"], receipt["warnings"][0]["code"]) == (2, "identity_mismatch")
    assert api.status()["soak"]["n"] == 1


def test_a_call_is_never_rebound(api):
    api.apply()
    send(api, calls(5, model="model-2"))
    api.apply(model="model-2")
    assert send(api, calls(5, model="model-2"))["duplicates"] == 5
    assert api.status()["soak"]["n"] == 0


@pytest.mark.parametrize("detour", [False, True])
def test_a_new_prompt_under_a_model_with_calls_needs_the_fingerprint(api, detour):
    api.apply()
    send(api, [call(0)])
    if detour:
        api.apply(model="model-2")
    api.apply(prompt="Check it twice.")
    receipt = send(api, [call(1), call(2, fingerprint=api.grant()["fingerprint"])])
    assert "must now carry its fingerprint" in receipt["warnings"][0]["detail"]
    assert api.status()["soak"]["n"] == 1


def test_a_new_prompt_before_any_call_needs_none(api):
    api.apply()
    api.apply(prompt="Check it twice.")
    assert send(api, [call(0)])["warnings"] == []


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ({"calls": [{}] * 1001}, 413, "batch_too_large"),
        ({"calls": 3}, 400, "invalid_request"),
        ("{", 400, "invalid_json"),
        (b"\xff\xfe\x00", 400, "invalid_json"),
        ("[" * 100_000, 400, "too_deep"),
        ("1" * 5000, 400, "invalid_json"),
    ],
    ids=range(6),
)
def test_a_bad_body_is_a_problem_document(api, body, status, code):
    reply = api.send("bot", "/calls", body)
    assert (reply.status_code, reply.json()["code"], reply["Content-Type"]) == (
        status,
        code,
        "application/problem+json",
    )

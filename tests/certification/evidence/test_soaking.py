from datetime import timedelta

import pytest
from django.utils import timezone

from certification.evidence import tally
from tests.support.contracts import CELL, GRADE, call, calls


def test_the_soak_ends_at_the_required_n(api):
    api.apply(policy={"soak_margin": 0.05})
    api.report(calls(384))
    assert api.ok("lead", f"/cells/{CELL}")["stale"]
    status = api.status()
    assert (status["state"], status["stale"], status["forecast"]) == ("soaking", False, None)
    assert "about 1 more live call" in status["next_step"]
    assert api.send("lead", f"/cells/{CELL}/soak-approval", {"approved": True}).status_code == 409
    api.report([call(384)])
    status = api.status()
    assert status["state"] == "awaiting_soak_approval"
    assert 50 <= status["forecast"]["low"] < status["forecast"]["high"]


def test_alike_calls_in_a_group_count_as_one_however_they_are_batched(api, monkeypatch):
    monkeypatch.setattr(tally, "CHUNK", 37)
    api.apply()
    api.report([call(n, group=n % 50) for n in range(400)])
    soak = api.status()["soak"]
    assert (round(soak["effective_n"]), soak["effective_groups"], soak["passed"]) == (49, 50, False)


@pytest.mark.parametrize(
    ("batch", "policy", "step"),
    [
        ([call(n, group=n // 2) for n in range(198)], {}, "more groups"),
        (calls(110) + calls(10, start=110, scores={}), {}, "cannot be read"),
        (
            [call(n, at=(timezone.now() + timedelta(days=n)).isoformat()) for n in range(120)],
            {"min_days": 3},
            "more day",
        ),
    ],
    ids=["groups", "unscored", "days in the future"],
)
def test_other_shortfalls_keep_it_soaking(api, batch, policy, step):
    api.apply(policy=policy)
    api.report(batch)
    status = api.status()
    assert (status["state"], step in status["next_step"]) == ("soaking", True)


@pytest.mark.parametrize(("scores", "where"), [([5], "ceiling"), ([1], "floor"), ([2.9, 3.1], "mark")])
def test_saturation_says_where_and_can_end(api, scores, where):
    api.apply(dimensions=[GRADE])
    api.report([call(n, scores={"grade": scores[n % len(scores)]}) for n in range(120)])
    status = api.status()
    assert (status["state"], status["dimensions"]["grade"]["saturated"]) == ("saturated", where)
    api.report([call(n, scores={"grade": 1 + n % 5}) for n in range(120, 160)])
    assert api.state() == "awaiting_soak_approval"


def test_a_pile_away_from_the_mark_is_only_a_warning(api):
    api.apply(dimensions=[GRADE])
    api.report([call(n, scores={"grade": 1 if n < 4 else 5}) for n in range(120)])
    status = api.status()
    assert status["state"] == "awaiting_soak_approval"
    assert "within a tenth of the scale" in status["warnings"][0]


def test_grader_failures_written_as_zero_do_not_hide_saturation(api):
    api.apply()
    failure = {"scores": {"ok": 0}, "error": "grader timed out"}
    api.report([call(n, flagged=False, **(failure if n % 2 else {})) for n in range(1000)])  # In a row is an outage.
    status = api.status()
    assert (status["state"], status["dimensions"]["ok"]["unscored"]) == ("saturated", 500)


def test_a_refusal_doubles_n_and_an_approval_freezes_the_figures(api):
    api.apply()
    api.report(calls())
    path = f"/cells/{CELL}/soak-approval"
    assert api.send("lead", path, {"approved": False, "required_n": 110}).json()["code"] == "invalid_n"
    refused = api.ok("lead", path, {"approved": False, "note": "One day only."})
    assert (refused["state"], refused["soak"]["required_n"]) == ("soaking", 194)
    api.report(calls(80, start=120))
    api.approve()
    api.report(calls(900, start=200, flagged=False))
    status = api.status()
    assert (status["state"], status["soak"]["n"], status["frame_size"]) == ("reviewing", 200, 200)


def test_few_alike_groups_are_warned_of(api):
    api.apply()
    api.report([call(n, group=n % 110) for n in range(660)])
    status = api.status()
    assert (status["state"], "few, alike groups" in status["warnings"][0]) == ("awaiting_soak_approval", True)

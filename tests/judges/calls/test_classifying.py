from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from judges.calls.ingest import ingest, read_calls, record_calls
from judges.models import Call
from tests.support.contracts import CELL, call, calls, probes

DOWN = {"error": "503 from the vendor", "scores": {}}
OLD = "2024-03-02T09:00:00Z"


@pytest.fixture(autouse=True)
def _applied(api, clock):
    api.apply()


def uses():
    return Counter(Call.objects.values_list("use", flat=True))


def ago(**span):
    return (timezone.now() - timedelta(**span)).isoformat()


def test_twenty_errors_in_a_row_are_an_outage_and_their_responses_can_be_scored_again(api):
    receipt = api.report(calls(5) + calls(20, start=5, **DOWN) + calls(5, start=25))
    assert uses() == {"evidence": 10, "outage": 20}
    assert [warning["calls"] for warning in receipt["warnings"] if warning["code"] == "outage"] == [20]
    api.report([one | {"id": f"again-{one['id']}"} for one in calls(20, start=5)])
    assert uses() == {"evidence": 30, "outage": 20}


def test_an_outage_that_arrives_call_by_call_is_known_from_its_twentieth_and_ends_with_a_score():
    for one in [*calls(25, **DOWN), call(25), call(26, **DOWN)]:
        ingest([one])
    assert uses() == {"evidence": 21, "outage": 6}


def test_errors_that_scores_interrupt_stay_evidence_however_many_they_are(api):
    api.report([call(n, **(DOWN if n % 20 else {})) for n in range(200)])
    assert uses() == {"evidence": 200}


@pytest.mark.parametrize("other", [{"mode": "test"}, {"at": OLD}, {"model": "another"}], ids=str)
def test_other_calls_neither_make_an_outage_nor_end_one(api, other):
    api.report(calls(30, start=100, **DOWN, **other))
    api.report(calls(10, **DOWN))
    assert "outage" not in uses()
    api.report([call(200, **other)])
    api.report([*calls(5, start=10, **DOWN), call(201, **other), *calls(5, start=15, **DOWN)])
    assert uses()["outage"] == 10


def test_a_call_is_a_backfill_if_it_comes_from_a_file_or_is_certainly_over_an_hour_old():
    ingest([call(0), call(1, at=ago(minutes=59)), call(2, at=ago(minutes=61))])
    ingest([call(3, at="2026-03-02T01:00:00"), call(4, at="2026-03-01T01:00:00")])  # The first is now, in UTC-8.
    record_calls(read_calls([call(5)]), actor="test", from_file=True)
    assert list(Call.objects.order_by("id").values_list("backfill", flat=True)) == [0, 0, 1, 0, 1, 1]


def test_unseen_calls_that_are_dated_before_a_cut_do_not_count(api):
    api.ok("ops", f"/cells/{CELL}/restart", {})
    old = [*calls(at=OLD), call(200, retry_of="call-1"), call(201, mode="replay"), *probes(1)]
    receipt = api.report([one | {"at": OLD} for one in old])
    assert (uses(), receipt["warnings"][0]["code"]) == ({"before_cut": 124}, "before_cut")
    assert api.status()["soak"]["n"] == 0
    api.report([call(300, at=ago(minutes=6)), call(301, at=ago(minutes=4)), call(302)])
    assert api.status()["soak"]["n"] == 2

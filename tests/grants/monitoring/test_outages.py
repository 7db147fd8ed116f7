from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from certification.labels.spot_checks import owed_checks
from certification.models import FrameRow
from grants.monitoring.outages import is_failing
from judges.calls.ingest import ingest
from tests.grants.monitoring.support import DAY, kinds, metric, next_day, recorded, retries, sent
from tests.support.contracts import CELL, GRADE, OK, call, calls

DOWN = {"error": "503 from the vendor", "scores": {}}
HOUR = timedelta(hours=1)


def standing(api):
    grant = api.grant()
    return grant["status"], grant["reason"]


@pytest.mark.parametrize(
    ("newest_first", "most", "failing"),
    [
        ([], 0.05, False),
        ([True] * 15 + [False] * 185, 0.05, False),
        ([True] * 25 + [False] * 175, 0.05, True),
        ([True] * 15 + [False] * 185 + [True] * 500, 0.05, False),
        ([False] * 47 + [True] * 153, 0.05, True),
        ([False] * 48 + [True] * 152, 0.05, False),
        ([True] + [False] * 199, 0, False),
        ([True] * 5 + [False] * 195, 0, True),
    ],
)
def test_a_judge_is_failing_while_its_unscored_share_is_proved_too_high_and_still_is(newest_first, most, failing):
    assert is_failing(newest_first, most) == failing


def test_an_outage_suspends_the_grant_while_it_lasts_and_loses_nothing(outbox, granted, clock):
    before = granted.status()
    clock.shift(HOUR)
    granted.report(calls(2000, start=1000, **DOWN))
    assert standing(granted) == ("suspended", "judge_failing")  # Before any job has run.
    assert granted.ok("bot", "/reflections", call(5001))["action"] == "deliver"

    assert "recent calls are errors" in granted.status()["warnings"][0]
    assert "until the judge gives scores again" in granted.browser("aud").get(f"/cells/{CELL}").text
    assert "failing to give scores. The grant is suspended" in granted.browser("ops").get("/").text
    assert metric(granted, 'grants_suspended{reason="judge_failing"}') == 1
    assert metric(granted, 'grants_suspended{reason="monitoring_overdue"}') == 0

    clock.shift(HOUR)
    granted.report(calls(50, start=6000))
    assert standing(granted) == ("active", "granted")
    assert granted.status() | {"provisional": {}} == before | {"provisional": {}}
    assert (kinds(), recorded("cell.cut")) == (["grant.issued", "grant.suspended", "grant.resumed"], [])
    assert [data["reason"] for data in sent("grant.suspended") + sent("grant.resumed")] == ["judge_failing"] * 2

    auditor = granted.browser("aud")
    history = auditor.get("/history").text
    assert ("calls fail" in history, "gives scores again" in history, "spot checks" in history) == (True, True, False)
    as_of = [auditor.get(f"/history/as-of?at=2026-03-02T{hour}:30").text for hour in ("09", "10", "11")]
    assert ["The judge was failing" in page for page in as_of] == [False, True, False]

    next_day(granted, clock)
    assert [bool(spot.call.scores) for spot in owed_checks()] == [True] * 5
    assert recorded("monitoring.drawn")[0]["notices"] == []


def test_an_outage_that_is_reported_call_by_call_is_never_spot_checked(granted, clock):
    for one in calls(40, start=1000, **DOWN) + retries(5, 2000, **DOWN):
        granted.ok("bot", "/reflections", one)
    next_day(granted, clock)
    assert (standing(granted), owed_checks().count()) == (("suspended", "judge_failing"), 0)
    clock.shift(30 * DAY)
    granted.report(calls(50, start=3000))
    assert standing(granted) == ("active", "granted")


def test_a_judge_that_errors_on_its_hard_cases_is_suspended_and_not_flattered(granted):
    granted.report([call(n, **(DOWN if n % 4 == 1 else {})) for n in range(1000, 1200)])
    assert standing(granted) == ("suspended", "judge_failing")


def test_a_few_errors_suspend_nothing(granted):
    granted.report([call(n, **(DOWN if n % 25 == 1 else {})) for n in range(1000, 1400)])
    assert standing(granted) == ("active", "granted")


def test_one_dimension_that_cannot_be_read_suspends_and_is_not_taken_for_a_collapse(api, clock):
    def graded(number):
        return call(number, scores={"ok": number % 2 == 0, "grade": 1 if number % 2 else 5})

    api.to_grant(list(map(graded, range(120))), dimensions=[OK, GRADE])
    api.report(calls(2000, start=1000))
    api.wait()
    assert standing(api) == ("suspended", "judge_failing")
    api.report([call(n, scores={"ok": n % 2 == 0, "grade": 5}) for n in range(4000, 4050)])
    api.wait()
    assert standing(api) == ("active", "granted")


def test_an_outage_spoils_neither_a_soak_nor_its_frame_and_a_grant_signed_during_one_waits(api, clock):
    api.apply()
    api.report(calls(60) + calls(500, start=1000, **DOWN) + calls(60, start=60) + calls(100, start=2000, **DOWN))
    status = api.status()
    assert (status["state"], status["soak"]["n"], status["soak"]["unscored_share"]) == (
        "awaiting_soak_approval",
        120,
        0,
    )
    assert "recent calls are errors" in status["warnings"][0]
    api.approve()
    assert FrameRow.objects.count() == 120
    api.label_rows()
    assert api.sign().status_code == 200
    assert (standing(api), kinds()) == (("suspended", "judge_failing"), ["grant.issued", "grant.suspended"])


def test_a_new_model_does_not_inherit_the_old_ones_outage(api):
    api.apply()
    api.report(calls(30, **DOWN))
    assert api.status()["warnings"]
    api.apply(model="model-2")
    assert api.status()["warnings"] == []


def test_a_grant_with_two_reasons_for_suspension_resumes_only_when_both_are_gone(granted, clock):
    granted.report(calls(2, start=1000) + calls(100, start=2000, **DOWN))
    clock.shift(16 * DAY)
    granted.wait()
    assert standing(granted) == ("suspended", "monitoring_overdue")
    granted.review()
    assert (standing(granted), recorded("grant.resumed")) == (("suspended", "judge_failing"), [])
    granted.report(calls(50, start=3000))
    reasons = [data["reason"] for data in recorded("grant.suspended") + recorded("grant.resumed")]
    assert reasons == ["judge_failing", "monitoring_overdue", "judge_failing", "judge_failing"]


def test_scored_calls_cost_no_query_for_outages(granted):
    def looks_back(one):
        with CaptureQueriesContext(connection) as captured:
            ingest([one])
        return any("LIMIT 200" in query["sql"] for query in captured)

    assert (looks_back(call(1000)), looks_back(call(1001, **DOWN))) == (False, True)

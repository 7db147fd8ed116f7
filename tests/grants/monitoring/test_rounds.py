import json
from collections import Counter
from datetime import timedelta

import pytest

from certification.imports.storing import Store
from certification.models import SpotCheck
from core.models import LedgerEntry
from grants.monitoring.rounds import monitor
from grants.status import grant_status
from judges.models import Cell
from tests.grants.monitoring.support import DAY, kinds, next_day, retries
from tests.support.contracts import CELL, call, calls
from tests.support.labels import import_file, labels_csv


@pytest.mark.usefixtures("method_one")
def test_a_day_draws_drafts_passed_retries_and_two_suspects_once(granted, clock):
    granted.report(calls(60, start=1000) + retries(40, 2000))
    granted.wait()
    assert not SpotCheck.objects.exists()
    next_day(granted, clock)
    monitor(Cell.objects.get().pk)
    assert Counter(SpotCheck.objects.values_list("kind", flat=True)) == {"draft": 10, "retry": 10, "unusual_length": 2}
    assert all(spot.flagged == [] for spot in SpotCheck.objects.filter(kind="retry"))
    assert len(granted.review()) == 22
    assert granted.grant()["granted"]


@pytest.mark.usefixtures("method_one")
def test_missed_days_are_each_drawn_when_the_job_returns(granted, clock):
    for day in range(3):
        granted.report(calls(20, start=1000 + 20 * day))
        clock.shift(DAY)
    granted.wait()
    assert sorted(Counter(SpotCheck.objects.values_list("due_from", flat=True)).values()) == [12, 12, 12]


def test_neglect_suspends_by_the_clock_even_if_no_job_has_ever_run(granted, clock):
    granted.report(calls(4, start=1000))
    clock.shift(timedelta(days=14, hours=14))
    assert granted.grant()["granted"]
    clock.shift(timedelta(hours=2))
    assert (granted.grant()["status"], granted.grant()["reason"]) == ("suspended", "monitoring_overdue")
    assert granted.ok("bot", "/reflections", call(1005))["reason"] == "not_granted"
    assert 'pill suspended">' in granted.browser("aud").get("/history/as-of").text
    assert 'pill active">' in granted.browser("aud").get("/history/as-of?at=2026-03-16T23:00").text
    granted.wait()
    assert granted.grant()["status"] == "suspended"


def test_people_are_warned_and_an_unsettled_item_keeps_it_suspended(granted, clock):
    granted.report(calls(2, start=1000))
    for _ in range(11):
        next_day(granted, clock)
    assert kinds() == ["grant.issued", "grant.unmonitored", "grant.suspension_due"]
    assert "The grant is suspended on 17 Mar" in granted.browser("lead").get("/").text
    clock.shift(4 * DAY)
    granted.wait()
    granted.review(label=lambda response: "unsure")
    assert granted.grant()["status"] == "suspended"
    for dispute in granted.ok("lead", "/disputes")["results"]:
        granted.ok("lead", f"/disputes/{dispute['id']}", {"label": "pass"})
    assert granted.grant()["granted"]
    assert kinds()[3:] == ["grant.suspended", "grant.resumed"]
    assert 'pill suspended">' in granted.browser("aud").get("/history/as-of?at=2026-03-17T05:00").text
    assert 'pill active">' in granted.browser("aud").get("/history/as-of?at=2026-03-16T23:00").text


def test_an_idle_cell_is_not_suspended(granted, clock):
    clock.shift(100 * DAY)
    assert granted.grant()["granted"]


@pytest.mark.usefixtures("method_one")
def test_a_sudden_shift_raises_a_notice_and_the_sample_but_does_not_revoke(granted, clock):
    granted.report([call(n, bad=n % 10 > 0, tags={"language": "fr"}) for n in range(1000, 1100)])
    next_day(granted, clock)
    assert json.loads(LedgerEntry.objects.get(kind="monitoring.drawn").text)["data"]["notices"] == [
        "The flagged share of 'ok' moved from 50% to 90%.",
        "The mix of the tag 'language' has changed.",
    ]
    assert (SpotCheck.objects.filter(kind="draft").count(), granted.grant()["granted"]) == (20, True)


def test_a_judge_that_stops_flagging_is_revoked_without_labels(granted):
    granted.report(calls(2000, start=1000, flagged=False))
    granted.wait()
    assert granted.grant()["reason"] == "monitoring"


@pytest.mark.usefixtures("method_one")
def test_gamed_retries_revoke(granted, clock):
    granted.report(retries(10, 1000, bad=True, flagged=False))
    next_day(granted, clock)
    granted.review()
    assert "Retries are getting past the judge" in Cell.objects.get().grants.get().detail


@pytest.mark.parametrize(("ruling", "survives"), [("invented", False), ("fail", True)])
def test_an_invention_on_a_passed_retry_revokes_once_an_approver_upholds_it(granted, clock, ruling, survives):
    granted.report(retries(1, 1000))
    next_day(granted, clock)
    granted.review(label=lambda response: "invented")
    assert granted.grant()["granted"]
    [dispute] = granted.ok("lead", "/disputes")["results"]
    granted.ok("lead", f"/disputes/{dispute['id']}", {"label": ruling})
    assert granted.grant()["granted"] == survives


def test_one_cell_through_drift_recertification_a_model_swap_neglect_and_recovery(granted, clock):
    api, day = granted, 0
    while api.grant()["granted"]:  # The producer has learnt a blind spot.
        day += 1
        api.report([call(n, bad=True, flagged=n % 10 == 0) for n in range(1000 * day, 1000 * day + 25)])
        next_day(api, clock)
        api.review()
        assert day < 10
    page = api.browser("lead").get(f"/cells/{CELL}").text
    assert "now misses failures on" in page
    assert "people said <b>fail</b>; the judge <b>passed</b>" in page

    # No change of terms or identity, and no second report, brings the old evidence back.
    for changes in ({"policy": {"min_catch": 0.6}}, {"model": "model-2"}, {}):
        api.apply(**changes)
        api.report([one | {"id": f"{changes}{one['id']}"} for one in calls(model=changes.get("model", "model-1"))])
        assert (api.status()["soak"]["n"], api.status()["labels_counted"], api.grant()["granted"]) == (0, 0, False)

    api.report(calls(start=20_000))
    api.approve()
    api.label_rows()
    assert api.sign().json()["labels"]["carried_over"] == 0

    api.apply(model="model-2")
    api.report(calls(start=20_000, model="model-2", mode="replay") + calls(start=30_000, model="model-2"))
    assert len(api.recertify()) == 5
    assert api.grant(query="?model=model-2")["granted"]

    api.report(calls(6, start=40_000, model="model-2"))
    clock.shift(16 * DAY)
    assert api.grant()["status"] == "suspended"
    api.wait()
    api.review()
    assert api.grant()["status"] == "active"


def test_imported_labels_revoke_in_the_transaction_that_stores_them(api, clock, monkeypatch):
    api.to_grant(policy={"min_catch": 0.7, "max_false_rejection": 0.2, "monitor_per_day": 100})
    api.report(wrongly_flagged := calls(12, start=1000, bad=False, flagged=True))
    next_day(api, clock)
    seen = []
    monkeypatch.setattr(Store, "recount", lambda _: seen.append(grant_status(CELL).reason))
    import_file(api, labels_csv(wrongly_flagged), reviewer="rev")
    assert seen == ["monitoring"]

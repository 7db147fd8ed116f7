from datetime import UTC, datetime, timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from grants.monitoring.neglect import Debt
from grants.status import LatestGrant, grant_status, latest_grants
from tests.support.contracts import CELL, calls

NOW, DAY, INSTANT = datetime(2026, 3, 20, tzinfo=UTC), timedelta(days=1), timedelta(microseconds=1)
SOUND = LatestGrant(
    cell=CELL,
    model="model-1",
    fingerprint="print",
    order_digest="order",
    needs_fingerprint=False,
    unchanged=True,
    certified=True,
    id=1,
    max_retries=2,
    cause="",
    failing=False,
    unsampled=False,
    reported_at=NOW,
    debt=Debt(None, None),
)


@pytest.mark.parametrize(
    ("change", "status", "reason"),
    [
        ({}, "active", "granted"),
        ({"max_retries": None, "cause": None}, "none", "not_granted"),
        ({"cause": "monitoring", "unchanged": False}, "revoked", "monitoring"),
        ({"unchanged": False, "failing": True}, "revoked", "identity_changed"),
        ({"certified": False}, "revoked", "certificate_withdrawn"),
        ({"certified": None}, "revoked", "certificate_withdrawn"),
        ({"failing": True}, "suspended", "judge_failing"),
        ({"unsampled": True}, "suspended", "no_random_sample"),
        ({"debt": Debt(NOW - 14 * DAY + INSTANT, None)}, "active", "granted"),
        ({"debt": Debt(NOW - 14 * DAY, NOW), "failing": True}, "suspended", "monitoring_overdue"),
        ({"debt": Debt(None, NOW - 14 * DAY)}, "active", "granted"),
        ({"debt": Debt(NOW, NOW - 14 * DAY - INSTANT)}, "suspended", "monitoring_overdue"),
    ],
)
def test_a_grant_is_active_only_while_nothing_speaks_against_it(change, status, reason):
    assert SOUND._replace(**change).status_at(NOW) == (status, reason)


def test_only_a_live_grant_is_silent_and_from_exactly_a_week():
    assert [SOUND.silent_since(NOW + wait) for wait in (7 * DAY - INSTANT, 7 * DAY)] == [None, NOW]
    assert SOUND._replace(cause="restarted").silent_since(NOW + 7 * DAY) is None


def test_grants_are_read_for_all_cells_or_for_just_those_named(api):
    api.apply()
    api.apply(judge="other")
    assert [len(latest_grants(names)) for names in (None, [CELL], [])] == [2, 1, 0]


@pytest.mark.parametrize(
    ("change", "running", "reason"),
    [
        ({}, {}, "granted"),
        ({}, {"model": "model-1"}, "granted"),
        ({}, {"model": "model-2"}, "identity_mismatch"),
        ({}, {"model": "model-1", "fingerprint": "another"}, "identity_mismatch"),
        ({}, {"fingerprint": "print", "order_digest": "another"}, "identity_mismatch"),
        ({"needs_fingerprint": True}, {}, "granted"),
        ({"needs_fingerprint": True}, {"model": "model-1"}, "fingerprint_required"),
        ({"needs_fingerprint": True}, {"model": "model-1", "fingerprint": "print"}, "granted"),
        ({"needs_fingerprint": True, "cause": "restarted"}, {"model": "model-1"}, "restarted"),
    ],
)
def test_retries_are_allowed_only_to_the_judge_that_holds_the_grant(monkeypatch, change, running, reason):
    monkeypatch.setattr("grants.status._read", lambda *where: [SOUND._replace(**change)])
    found = grant_status(CELL, **running)
    assert (found.reason, found.granted, found.max_retries) == (
        reason,
        *((True, 2) if reason == "granted" else (False, 0)),
    )


@pytest.mark.services
def test_a_cell_that_never_held_a_grant_is_answered_without_reading_its_calls(api):
    api.apply()
    api.report(calls(5))
    with CaptureQueriesContext(connection) as captured:
        grant_status(CELL)
    with connection.cursor() as cursor:
        plan = [line for (line,) in cursor.execute(f"EXPLAIN ANALYZE {captured[0]['sql']}").fetchall()]
    reads = [line for line in plan if "on judges_call" in line]
    assert reads
    assert all("never executed" in line for line in reads)

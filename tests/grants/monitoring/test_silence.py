"""A grant that no producer reports under is not monitored, and people are told so."""

from tests.grants.monitoring.support import DAY, metric, next_day, sent
from tests.support.contracts import CELL, call, calls

UNMONITORED = "The grant is not being monitored"


def says_so(api, cli):
    return {
        "route": any(UNMONITORED in warning for warning in api.status()["warnings"]),
        "page": UNMONITORED in api.browser("aud").get(f"/cells/{CELL}").text,
        "overview": UNMONITORED in api.browser("ops").get("/").text,
        "command": UNMONITORED in cli("status", CELL)[1],
        "command for all cells": UNMONITORED in cli("status")[1],
        "metric": metric(api, "grants_unmonitored") == 1,
    }


def test_a_week_of_reading_the_grant_without_reporting_is_told_everywhere_until_a_call_comes(
    outbox, granted, clock, cli
):
    granted.apply(judge="other")
    clock.shift(6 * DAY)
    granted.report([call(1000, mode="test"), call(1001, at="2025-01-01T00:00:00Z")])
    assert set(says_so(granted, cli).values()) == {False}
    for _ in range(3):
        next_day(granted, clock)
    assert granted.grant()["granted"]
    assert [place for place, said in says_so(granted, cli).items() if not said] == []
    assert [(data["cell"], data["since"][:10]) for data in sent("grant.unmonitored")] == [(CELL, "2026-03-02")]

    granted.report(calls(1, start=2000))
    assert set(says_so(granted, cli).values()) == {False}
    clock.shift(8 * DAY)
    granted.wait()
    assert [data["since"][:10] for data in sent("grant.unmonitored")] == ["2026-03-02", "2026-03-11"]


def test_a_cell_without_a_grant_is_not_called_unmonitored_but_its_debt_is_named(granted, clock):
    granted.report(calls(2, start=1000))
    granted.apply(model="model-2")
    clock.shift(16 * DAY)
    [warning] = granted.status()["warnings"]
    assert warning.startswith("Spot checks from an earlier grant are overdue.")
    assert metric(granted, "grants_unmonitored") == 0

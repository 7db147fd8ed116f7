"""Calls from a file, or that come late, say nothing of how a judge is doing now."""

import json

from certification.labels.spot_checks import owed_checks
from judges.calls.ingest import read_calls, record_calls
from tests.grants.monitoring.support import DAY, kinds, next_day, recorded
from tests.support.contracts import CELL, call, calls

OLD = "2025-11-01T12:00:00Z"


def test_old_calls_sorted_by_verdict_have_no_effect_on_the_grant(granted, clock):
    granted.report(calls(500, start=1000, bad=True, at=OLD) + calls(2000, start=2000, bad=False, at=OLD))
    granted.report(calls(200, start=5000, error="Timed out.", at=OLD))
    clock.shift(16 * DAY)
    assert granted.grant()["granted"]  # Even though no job has run to pass over them.
    granted.wait()
    assert (granted.grant()["granted"], owed_checks().count(), recorded("monitoring.drawn")) == (True, 0, [])
    assert kinds() == ["grant.issued", "grant.unmonitored"]


def test_an_undated_file_raises_no_alarm_but_is_spot_checked_since_it_may_be_recent(granted, clock, cli, tmp_path):
    file, rows = tmp_path / "calls.jsonl", calls(2000, start=1000, bad=False) + calls(100, start=4000, error="Down.")
    file.write_text("\n".join(map(json.dumps, rows)))
    code, printed = cli("import", file, "--cell", CELL)
    assert (code, "2,100 new" in printed) == (0, True), printed
    next_day(granted, clock)
    assert granted.grant()["granted"]
    assert [(day["items"], day["notices"]) for day in recorded("monitoring.drawn")] == [(5, [])]


def test_late_calls_that_were_made_under_the_grant_owe_spot_checks(granted, clock):
    clock.shift(3 * DAY)
    granted.report(calls(3, start=1000, at="2026-03-03T12:00:00Z") + calls(30, start=2000, at=OLD))
    next_day(granted, clock)
    assert sorted(owed_checks().values_list("call__given_id", flat=True)) == ["call-1000", "call-1001", "call-1002"]


def test_a_backfill_hides_neither_a_collapse_nor_an_outage(granted):
    granted.report(calls(100, start=1000, error="Timed out."))
    granted.report(calls(300, start=2000, at=OLD))
    assert granted.grant()["reason"] == "judge_failing"
    granted.report(calls(2000, start=3000, flagged=False) + calls(300, start=6000, at=OLD))
    granted.wait()
    assert "flagged only 0 of its last 2,000" in recorded("cell.cut")[0]["detail"]


def test_a_burst_of_alike_calls_does_not_cut_a_cell_that_was_soaked_from_a_file(api):
    api.apply()
    record_calls(read_calls(calls()), actor="test", from_file=True)
    api.to_grant([call(0)])
    api.report(calls(500, start=1000, bad=False))
    api.wait()
    assert api.grant()["granted"]

import csv
import io
import json
import tracemalloc
from datetime import UTC, datetime

import pytest
import time_machine
from django.db import transaction

from core.ledger.writing import record, record_each
from tests.judgecert.audit.histories import entries_in
from tests.support.contracts import CELL, contract


@pytest.fixture(params=["route", "command"])
def fetch(request, api, export):
    api.token("aud")

    def run(**query):
        if request.param == "command":
            return export(*(f"--{name}={value}" for name, value in query.items())).read_bytes().decode()
        reply = api.send("aud", "/audit/export?" + "&".join(f"{name}={value}" for name, value in query.items()))
        assert (reply.status_code, reply.streaming) == (200, True)
        return reply.getvalue().decode()

    return run


def note(text, *, day=1, subject=""):
    with time_machine.travel(datetime(2026, 3, day, 23, 59, tzinfo=UTC)), transaction.atomic():
        record("test.noted", actor="ops", subject=subject, note=text)


def notes_in(text):
    return [entry["data"]["note"] for entry in entries_in(text.splitlines()) if entry["kind"] == "test.noted"]


def table(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\N{BYTE ORDER MARK}"), newline="")))


def test_json_lines_verify_whatever_a_note_holds(fetch, verify):
    note(odd := 'a "quote", a\nline, 返金, \u2028 and 🙂')
    text = fetch()
    assert text.isascii()
    assert notes_in(text) == [odd]
    assert verify([text])[0] == 0


def test_a_cells_export_holds_its_entries_its_surfaces_labels_and_the_roles(api, fetch):
    api.apply()
    api.apply(contract(judge="other"))
    for subject in (CELL, "reply", "other/refunds/policy/reply", ""):
        note(subject, subject=subject)
    text = fetch(cell=CELL)
    assert notes_in(text) == [CELL, "reply"]
    assert {entry["kind"] for entry in entries_in(text.splitlines()) if not entry["subject"]} == {"user.added"}
    assert {row["subject"] for row in table(fetch(cell=CELL, format="csv"))} == {CELL, "reply"}


def test_dates_include_both_their_days(fetch):
    for day in (1, 2, 3, 4):
        note(str(day), day=day)
    dates = {"since": "2026-03-02", "until": "2026-03-03"}
    assert notes_in(fetch(**dates)) == [row["note"] for row in table(fetch(**dates, format="csv"))] == ["2", "3"]


def test_a_clock_that_stepped_back_leaves_no_hole(fetch):
    for day in (1, 3, 1, 3):
        note(str(day), day=day)
    assert notes_in(fetch(since="2026-03-02", until="2026-03-03")) == ["3", "1", "3"]


def test_a_note_survives_csv_as_text_and_runs_no_formula(fetch):
    awkward = '=HYPERLINK("x"), "quoted",\n返金'
    formulas = [awkward, "+1", "-1", "@SUM(A1)", "\t=1", " \n=1", "\uff1d1"]
    for text in (*formulas, "a = b", "x" * 40_000):
        note(text)
    text = fetch(format="csv")
    *rows, long = [row for row in table(text) if row["kind"] == "test.noted"]
    assert text.startswith("\N{BYTE ORDER MARK}")
    assert [row["note"] for row in rows] == [*(f"'{formula}" for formula in formulas), "a = b"]
    assert json.loads(rows[0]["data"]) == {"note": awkward}
    assert max(map(len, long.values())) < 32_767


def test_only_an_auditor_may_export(api):
    assert [api.send(user, "/audit/export").status_code for user in (None, "ops", "lead")] == [401, 403, 403]


def test_a_bad_request_is_refused_before_anything_is_written(api, cli, tmp_path):
    for name, value in {"cell": "a/b/c/d", "since": "yesterday", "until": "2026-02-30", "format": "xml"}.items():
        assert api.send("aud", f"/audit/export?{name}={value}").status_code in (400, 404)
        assert cli("export", f"--{name}", value, "-o", tmp_path / "out")[0] > 0
    assert not (tmp_path / "out").exists()
    assert "Cannot write" in cli("export", "-o", tmp_path / "absent" / "out")[1]


def test_entries_made_during_a_download_wait_for_the_next(api, verify):
    chunks = iter(api.send("aud", "/audit/export").streaming_content)
    header = next(chunks)
    note("late")
    data = header + b"".join(chunks)
    assert b"late" not in data
    assert verify(data)[0] == 0


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_memory_does_not_grow_with_the_history(api, export, format):
    def by_route():
        return sum(map(len, api.send("aud", f"/audit/export?format={format}").streaming_content))

    def by_command():
        return export("--format", format).stat().st_size

    for download in (by_route, by_command):
        download()  # So that imports are not measured.
    with transaction.atomic():
        record_each("test.noted", [{"note": "x" * 4000}] * 3000, actor="ops", subject="")
    for download in (by_route, by_command):
        tracemalloc.start()
        try:
            size, (_, peak) = download(), tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
        assert size > 12_000_000
        assert peak < 4_000_000

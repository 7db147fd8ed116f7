import os
import pty
import subprocess
from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from core import limits
from grants.models import Grant
from judges.calls.schema import prepare
from judges.models import Call
from tests.support.contracts import CELL, MODEL, call
from tests.support.live import COMMAND

ROWS = "id,output,ok\na,Hello.,yes\nb,Goodbye.,no\n"
MISTYPED = ("--cell", CELL, "--model", "MODEL-1", "--mode", "live")
WOULD, DID = "would revoke the cell's grant", "revoked the cell's grant"


@pytest.fixture
def granted(clock, api):
    api.to_grant()
    return api


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "calls.csv").write_text(ROWS)
    return path


def codes(reply):
    return [warning["code"] for warning in reply["warnings"]]


@pytest.mark.parametrize("route", ["/calls", "/reflections"])
def test_the_call_that_revokes_says_so_and_is_credited_to_its_sender(granted, route):
    def send(number):
        stray = call(number, model="model-2")
        return granted.ok("bot", route, {"calls": [stray]} if route == "/calls" else stray)

    assert codes(send(500)) == ["identity_mismatch", "grant_revoked"]
    assert Grant.objects.get().revoked_by == "bot"
    assert codes(send(501)) == ["identity_mismatch"]


def test_other_warnings_never_crowd_out_the_revocation(granted):
    assert "grant_revoked" in codes(granted.report([call(500 + n, model=f"model-x{n}") for n in range(150)]))


def test_a_cell_without_a_grant_is_told_what_it_did_lose(api):
    api.to_signature(inline=False)
    assert codes(api.report([call(500, model="x")]))[-1] == "approval_withdrawn"
    api.recertify()
    assert codes(api.report([call(501, model="x")]))[-1] == "certificate_withdrawn"


def test_an_import_warns_in_a_dry_run_and_a_script_goes_on_with_the_warning(granted, cli, file):
    assert WOULD in cli("import", file, *MISTYPED, "--dry-run")[1]
    assert granted.grant()["granted"]
    code, printed = cli("import", file, *MISTYPED, "--as", "ops")
    assert (code, "2 new" in printed, DID in printed, Grant.objects.get().revoked_by) == (0, True, True, "ops")


def test_an_import_on_a_terminal_asks_first(live, file):
    live.start_from_a_grant()
    live.serve()
    command, env = [*COMMAND, "import", file, *MISTYPED], live.env | {"TERM": "dumb"}
    for typed, code, still_granted in [(b"n\n", 1, True), (b"y\n", 0, False)]:
        keyboard, terminal = pty.openpty()
        os.write(keyboard, typed)
        done = subprocess.run(command, env=env, stdin=terminal, stdout=terminal, stderr=terminal, timeout=120)
        shown = os.read(keyboard, 2**16).decode()
        for end in (keyboard, terminal):
            os.close(end)
        assert (WOULD in shown, "Import it anyway?" in shown) == (True, True)
        assert (done.returncode, live.grant()["granted"]) == (code, still_granted)


def upload(api, rows=ROWS, **fields):
    form = {"cell": CELL, "model": "MODEL-1", "mode": "live", "file": SimpleUploadedFile("a.csv", rows.encode())}
    return api.browser("ops").post("/upload", form | fields).context


def test_an_upload_warns_then_asks_then_credits_the_operator(granted):
    assert WOULD in upload(granted, dry_run="on")["outcome"].stakes[0]
    asked = upload(granted)
    assert (WOULD in asked["question"], "'MODEL-1'" in asked["question"]) == (True, True)
    assert upload(granted, agreed=asked["answer"].replace("critic", "other"))["question"]
    assert (granted.grant()["granted"], Call.objects.filter(given_id="a").exists()) == (True, False)
    assert DID in upload(granted, agreed=asked["answer"])["outcome"].stakes[0]
    assert Grant.objects.get().revoked_by == "ops"


def test_an_upload_that_stops_to_ask_says_what_it_has_kept(granted, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_CALLS", 2)
    rows = "id,output,ok,model\n" + "".join(f"{n},Reply {n},yes,{MODEL if n < 4 else 'x'}\n" for n in range(5))
    assert "The 4 calls before it are kept" in upload(granted, rows, model="")["question"]
    assert granted.grant()["granted"]


@pytest.mark.parametrize(
    ("hours_ago", "form", "excused"),
    [
        (7, "%Y-%m-%dT%H:%M:%S", False),
        (7, "%Y-%m-%dT%H:%M:%SZ", True),
        (13, "%Y-%m-%dT%H:%M:%S", True),
        (13, "%Y-%m-%d", False),
        (48, "%Y-%m-%d", True),
    ],
)
def test_a_late_call_is_excused_only_if_it_is_early_in_every_zone(granted, hours_ago, form, excused):
    granted.report([call(500, model="x", at=f"{timezone.now() - timedelta(hours=hours_ago):{form}}")])
    assert granted.grant()["granted"] == excused


def test_a_zoneless_call_is_not_hidden_by_an_excused_one_that_reads_later(granted):
    granted.report([call(500, model="x", at="2026-03-02T02:00:00"), call(501, model="x", at="2026-03-02T08:00:00Z")])
    assert not granted.grant()["granted"]


@pytest.mark.parametrize(
    ("at", "excused"),
    [
        ("2026-03-02 02:00", False),
        ("2 March 2026 2:00 am", False),
        ("46083.08333", False),
        ("2026-03-02T02:00:00+00:00", True),
        ("2 March 2026 2:00 am UTC", True),
        ("1772416800", True),
    ],
)
def test_a_time_in_a_file_is_held_to_the_same_rule(granted, at, excused):
    result = upload(granted, f"id,output,ok,at\na,Hello.,yes,{at}\n", dry_run="on")["outcome"].parts[0]
    assert (result.counts["new"], result.loss is None) == (1, excused)


def test_an_assumed_zone_changes_no_stored_digest_or_id(api):
    digests = {prepare(call(1, at=f"2026-03-02T02:00:00{zone}")).content_digest for zone in ("", "Z")}
    assert len(digests) == 1
    api.apply()
    rows = "output,ok,at\nHello.,yes,2 March 2026 2:00 am\nHello.,yes,2026-03-02T02:00:00Z\nHello.,yes,46083.083333\n"
    assert upload(api, rows, model=MODEL)["outcome"].parts[0].counts["duplicate"] == 2

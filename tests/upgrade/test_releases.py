"""What a release stored opens whole, and carries on, under the present code."""

import json
import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.test.testcases import LiveServerThread

from tests.support.contracts import call, calls, truth
from tests.upgrade.databases import query, read_rows

GRANTED = ("granted", "granted-again")
APPEND_ONLY = ("core_ledgerentry", "certification_label", "certification_framerow", "certification_certificate")


def cell(surface):
    return f"critic/refunds/policy/{surface}"


def like(old, new):
    """Return `new` without the fields that `old` lacks, since a later release may add fields to any reply."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: like(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(like, old, new))
    return new


def assert_grants_are_as_released(api, release):
    grants = {surface: api.grant(cell(surface)) for surface in release.grants}
    assert like(release.grants, grants) == release.grants
    assert {surface for surface, grant in grants.items() if grant["granted"]} == set(GRANTED)


def assert_cells_are_as_released(api, release):
    def figures(status):
        counts = [status["dimensions"]["ok"].get(rate) or {} for rate in ("catch", "false_rejection")]
        standing = [status[key] for key in ("state", "fingerprint", "labels_counted", "disputes", "stale")]
        return standing, status["soak"]["n"], [(rate.get("k"), rate.get("n")) for rate in counts]

    now = {surface: figures(api.status(cell(surface))) for surface in release.cells}
    assert now == {surface: figures(status) for surface, status in release.cells.items()}


def test_every_migration_runs_and_every_row_is_still_there(db, release, upgraded):
    executor = MigrationExecutor(connection)
    assert executor.migration_plan(executor.loader.graph.leaf_nodes()) == []
    rows_now = read_rows(release.tables)
    for table, rows in upgraded.rows_before.items():
        assert len(rows) == len(release.tables[table]["rows"])
        if table != "core_job":  # An upgrade asks for every cell to be refreshed.
            assert not rows - rows_now[table], table


def test_the_history_and_the_evidence_are_still_append_only(db, release):
    for table in APPEND_ONLY:
        column = release.tables[table]["columns"][0]
        for statement in (f"UPDATE {table} SET {column} = {column}", f"DELETE FROM {table}"):
            with pytest.raises(IntegrityError, match="is append-only"), transaction.atomic():
                query(statement)


def test_grants_and_states_stand_before_and_after_the_jobs_run(api, release, clock):
    assert len({status["state"] for status in release.cells.values()}) == 9
    assert_grants_are_as_released(api, release)
    listed = {status["cell"]: status["state"] for status in api.ok("lead", "/cells")["results"]}
    assert listed == {cell(surface): status["state"] for surface, status in release.cells.items()}
    assert_cells_are_as_released(api, release)
    assert_grants_are_as_released(api, release)

    for surface in GRANTED:
        assert api.ok("bot", "/reflections", call(5001, cell=cell(surface)))["action"] == "retry"
    clock.shift(timedelta(days=2))
    api.wait()
    assert_grants_are_as_released(api, release)


def test_certificates_read_as_they_were_signed_and_every_page_opens(api, release):
    certificates = {surface: api.ok("lead", f"/cells/{cell(surface)}/certificates") for surface in release.cells}
    assert like(release.certificates, certificates) == release.certificates
    pages = ["/", "/history", "/history/as-of", *(f"/cells/{cell(surface)}" for surface in release.cells)]
    pages += [f"/certificates/{one['id']}" for page in certificates.values() for one in page["results"]]
    browser = api.browser("aud")
    assert {page: browser.get(page).status_code for page in pages} == dict.fromkeys(pages, 200)


def test_the_waiting_spot_checks_are_still_owed(api, clock):
    clock.shift(timedelta(days=15))
    assert api.grant(cell("granted"))["status"] == "suspended"
    api.wait()
    assert len(api.review(cell("granted"))) == 11
    assert api.grant(cell("granted"))["status"] == "active"


def test_a_grant_keeps_its_pace_until_an_approver_moves_it(api, clock):
    route = f"/cells/{cell('granted')}/monitoring"
    before, after = api.ok("lead", route), api.ok("lead", route, {"method": 2})
    assert [(one["method"], one["drafts_a_day"]) for one in (before, after)] == [(1, 10), (2, 3)]
    assert api.grant(cell("granted"))["granted"]


def test_the_same_contract_changes_and_revokes_nothing(api, release):
    applied = api.apply(release.contract)
    assert (applied["changes"], applied["revoked"]) == ([], [])
    assert_cells_are_as_released(api, release)
    assert_grants_are_as_released(api, release)


def test_tokens_keep_their_roles_limits_and_revocations(api):
    def answer(token, path):
        return api.send(token, path).status_code

    granted, other = (f"/cells/{cell(surface)}/grant" for surface in GRANTED)
    assert [answer("limited", granted), answer("limited", other), answer("revoked", granted)] == [200, 403, 401]
    assert [answer("aud", "/cells"), answer("bot", "/cells")] == [200, 403]


def test_work_in_progress_carries_on_to_grants_and_the_old_and_new_exports_verify(api, cli, release, tmp_path):
    assert api.sign(cell("unsigned")).status_code == 200

    # A sound judge takes 50 labels and at most 5 outliers, and 25 of those were done before the upgrade.
    assert 25 <= len(api.review(cell("half-reviewed"))) <= 30
    assert api.sign(cell("half-reviewed")).status_code == 200

    [dispute] = api.ok("lead", "/disputes")["results"]
    api.ok("lead", f"/disputes/{dispute['id']}", {"label": truth(dispute["response"]), "note": "Read it."})
    assert api.status(cell("disputed"))["disputes"] == 0
    api.review(cell("disputed"))
    assert api.sign(cell("disputed")).status_code == 200

    api.report(calls(90, start=30, cell=cell("soaking")))
    assert api.state(cell("soaking")) == "awaiting_soak_approval"
    api.recertify(cell("imported"))
    for surface in ("unsigned", "half-reviewed", "disputed", "imported"):
        assert api.grant(cell(surface))["granted"], surface

    old, new = tmp_path / "old.jsonl", tmp_path / "new.jsonl"
    old.write_text(release.export, encoding="utf-8")
    assert cli("export", "-o", new) == (0, "")
    code, printed = cli("verify", old, "--key", release.public_key)
    assert (code, "4 certificates and 4 grants" in printed) == (0, True), printed
    code, printed = cli("verify", new, "--key", release.public_key, "--extends", old)
    assert (code, "8 certificates and 8 grants" in printed) == (0, True), printed


@pytest.fixture
def url(db):
    """Serves from a thread, which unlike another process shares the test's clock."""
    server = LiveServerThread("127.0.0.1", static_handler=lambda application: application)
    server.daemon = True
    server.start()
    server.is_ready.wait()
    assert server.error is None
    yield f"http://127.0.0.1:{server.port}"
    server.terminate()


def test_the_released_client_reports_reflects_and_previews(api, release, url, tmp_path):
    (tmp_path / "contract.json").write_text(json.dumps(release.contract))
    env = os.environ | {
        "PYTHONPATH": str(release.client),
        "JUDGECERT_URL": url,
        "JUDGECERT_TOKEN": release.tokens["bot"],
        "OPERATOR_TOKEN": release.tokens["ops"],
    }
    command = [sys.executable, Path(__file__).with_name("old_producer.py"), "contract.json"]
    done = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {
        "imported_from": str(release.client / "judgecert_client" / "__init__.py"),
        "reported": [True, 0],
        "granted": [True, False, False],
        "reflected": [["good, after: Look again.", "passed"], ["bad at first", "not_granted"]],
        "previewed": [True, []],
    }
    assert api.status(cell("soaking"))["soak"]["n"] == release.cells["soaking"]["soak"]["n"] + 6

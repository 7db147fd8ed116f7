"""The procedures in docs/deploying.md, and the commands in deploy/, run for real."""

import json
import shutil
import signal
import sqlite3
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.contracts import CELL, call, calls, contract
from tests.support.live import LiveSite, eventually, stop
from tests.support.services import postgres_program

DEPLOY = Path(__file__).parents[2] / "deploy"


@pytest.fixture(scope="module")
def backed_up(tmp_path_factory):
    """An SQLite site with a grant, backed up while it serves."""
    with LiveSite(tmp_path_factory.mktemp("original")) as site:
        site.start_from_a_grant()
        server = site.serve()
        site.report(calls(4, start=500))  # Still in the write-ahead log, which a plain copy of the file would miss.
        site.before = site.status()
        site.run("backup", "backup.sqlite3")
        site.run("export", "-o", "before.jsonl")
        stop(server)
        yield site


def carries_on_from(original, site):
    site.tokens = original.tokens
    shutil.copy(original.home / "signing-key", site.home)
    site.serve()
    assert (site.status(), site.grant()["granted"]) == (original.before, True)
    assert site.report(calls(122))["accepted"] == 2
    assert site.apply(model="model-2")["revoked"] == [CELL]
    site.run("export", "-o", "after.jsonl")
    site.run("verify", "after.jsonl", "--extends", original.folder / "before.jsonl")


def test_an_sqlite_backup_restores(backed_up, live):
    live.home.mkdir()
    shutil.copy(backed_up.folder / "backup.sqlite3", live.home / "judgecert.sqlite3")
    carries_on_from(backed_up, live)


@pytest.mark.services
def test_a_site_moves_to_postgresql_and_is_restored_from_a_dump(backed_up, postgres, live):
    live.env["DATABASE_URL"] = moved = postgres.new_database("moved")
    live.run("copy-from", backed_up.folder / "backup.sqlite3")
    assert "already holds a site" in live.run("copy-from", backed_up.folder / "backup.sqlite3", check=False).stderr
    live.env["DATABASE_URL"] = restored = postgres.new_database("restored")
    dump = live.folder / "judgecert.dump"
    subprocess.run([postgres_program("pg_dump"), "--format=custom", "--file", dump, moved], check=True)
    subprocess.run([postgres_program("pg_restore"), "--exit-on-error", "--dbname", restored, dump], check=True)
    carries_on_from(backed_up, live)
    with pytest.raises(Exception, match="append-only"):
        postgres.query("restored", "DELETE FROM core_ledgerentry")


def test_killing_the_embedded_server_and_an_import_loses_and_doubles_nothing(live):
    (live.folder / "contract.json").write_text(json.dumps(contract()))
    (live.folder / "calls.jsonl").write_text("".join(json.dumps(one) + "\n" for one in calls(10_000)))
    live.run("apply", "contract.json")
    server, importing = live.serve(), live.start("import", "calls.jsonl", "--cell", CELL)

    def stored():
        with closing(sqlite3.connect(live.home / "judgecert.sqlite3")) as database, suppress(sqlite3.OperationalError):
            return database.execute("SELECT count(*) FROM judges_call").fetchone()[0]

    eventually(stored)
    stop(importing)
    stop(server)
    assert 0 < (kept := stored()) < 10_000
    assert f"{10_000 - kept:,} new, {kept:,} duplicates" in live.run("import", "calls.jsonl", "--cell", CELL).stdout
    assert json.loads(live.run("status", CELL, "--json").stdout)["soak"]["n"] == stored() == 10_000


@pytest.mark.services
def test_the_compose_commands_run_behind_pgbouncer_and_tls_and_stop_cleanly(postgres, pgbouncer, tls_redis, live):
    """Under the example settings. They start at once, so all three want to migrate."""
    postgres.new_database("compose")
    postgres.query("compose", "ALTER DATABASE compose SET timezone = 'Asia/Tokyo'")
    lines = (DEPLOY / "judgecert.env.example").read_text().splitlines()
    live.env |= dict(line.split("=", 1) for line in lines if line.startswith("JUDGECERT_"))
    live.env |= {"DATABASE_URL": pgbouncer.url("compose"), "REDIS_URL": f"{tls_redis.url}?ssl_ca_certs={tls_redis.ca}"}
    services = YAML(typ="safe").load(DEPLOY / "compose.yaml")["services"]
    web = [word.replace("0.0.0.0", "127.0.0.1") for word in services["web"]["command"]]
    processes = [live.start(*services[name]["command"]) for name in ("worker", "beat")]
    processes.append(live.serve(*web))

    assert live.http.get(f"{live.url}/login").status_code == 301
    live.http.headers.update({"X-Forwarded-Proto": "https", "Host": "judgecert.example.com"})
    assert "secure" in live.http.get(f"{live.url}/login").headers["set-cookie"].lower()
    live.one_token_for_all()
    live.apply()
    live.report(calls())
    assert live.state() == "awaiting_soak_approval"
    assert live.send("lead", f"/cells/{CELL}/soak-approval", {"approved": True}).json()["code"] == "two_person"
    assert {live.ok("bot", "/reflections", call(number))["reason"] for number in range(501, 521, 2)} == {"not_granted"}
    assert postgres.query("compose", "SELECT * FROM pg_locks WHERE locktype = 'advisory' AND objid = 0") == []
    assert postgres.query("compose", "SELECT min(at) > now() - interval '1 hour' FROM judges_call") == [(True,)]
    report = live.run("doctor").stdout
    assert {line.split()[0] for line in report.splitlines()} == {"ok"}, report
    assert ("through a pooler" in report, report.count("over verified TLS")) == (True, 2), report
    for process in processes:
        process.send_signal(signal.SIGTERM)
    assert [process.wait(40) for process in processes] == [0, 0, 0]
    assert [line for one in processes for line in one.log.read_text().splitlines() if "ERROR" in line] == []

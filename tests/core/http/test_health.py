import resource

import pytest
from django.db import connection, transaction

from core import sql, writability
from tests.support.contracts import calls

on_sqlite = pytest.mark.skipif(connection.vendor != "sqlite", reason="the disk is SQLite's")


def readiness(client):
    reply = client.get("/readyz")
    return reply.status_code, reply.text.strip()


@on_sqlite
def test_a_site_is_not_ready_while_its_disk_takes_no_more(db, client):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert readiness(client) == (200, "ok")
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, usual[1]))
    try:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr("logging.root.handlers", [])  # They write to files too.
            status, text = readiness(client)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert (status, text) == (503, "the database's folder cannot be written to (File too large)")
    assert readiness(client) == (200, "ok")


@pytest.mark.services
def test_postgresqls_full_disk_is_named(api, client, monkeypatch):
    api.apply()
    with connection.cursor() as cursor:
        cursor.execute("CREATE FUNCTION no_room() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'")
        cursor.execute("CREATE TRIGGER no_room BEFORE INSERT ON judges_call EXECUTE FUNCTION no_room()")
    with transaction.atomic():  # Or the failure would end the test's own transaction.
        reply = api.send("bot", "/calls", {"calls": calls(2)})
    assert (reply.status_code, "disk is full" in reply.json()["detail"]) == (503, True)
    assert readiness(client) == (200, "ok")
    monkeypatch.setattr(writability, "SPILL", "DO 'BEGIN RAISE disk_full; END'")
    assert readiness(client) == (503, "the database's disk is full")


@pytest.mark.services
def test_postgresql_is_really_made_to_write_but_may_forbid_it(db, client, monkeypatch):
    sql.run("SET LOCAL temp_file_limit = 0")
    assert readiness(client) == (200, "ok")
    monkeypatch.setitem(writability.FAULTS, "53400", "it went past the limit")
    assert readiness(client) == (503, "it went past the limit")


@pytest.mark.services
def test_a_read_only_postgresql_is_not_ready_and_gives_no_500(api, client):
    api.apply()
    api.report(calls(2))
    with transaction.atomic():
        sql.run("SET LOCAL transaction_read_only = on")
        assert readiness(client) == (503, "the database is read-only")
        reply = api.send("bot", "/calls", {"calls": calls(2, start=10)})
        assert (reply.status_code, "is read-only" in reply.json()["detail"]) == (503, True)
        transaction.set_rollback(True)

"""A real PgBouncer in transaction mode, and PostgreSQL and Redis over TLS from private CAs."""

from contextlib import closing, contextmanager

import pytest
from django.db import OperationalError, connections
from django.db.utils import ConnectionHandler
from kombu import Connection

from core.errors import Refusal
from judgecert import celery, environment, migrating
from judgecert.doctor import broker, database

pytestmark = pytest.mark.services


@pytest.fixture
def connected(django_db_blocker, tmp_path):
    """Make Django's connection, for a while, the one that a DATABASE_URL gives."""

    @contextmanager
    def connect(address):
        usual, other = connections["default"], ConnectionHandler({"default": environment.database(address, tmp_path)})
        connections["default"] = other["default"]
        try:
            with django_db_blocker.unblock(), closing(other["default"]) as connection:
                yield connection
        finally:
            connections["default"] = usual

    return connect


def one(connection, statement):
    with connection.cursor() as cursor:
        cursor.execute(statement)
        return cursor.fetchone()[0]


def test_locks_are_waited_for_as_long_with_a_pooler_as_without(postgres, pgbouncer, connected):
    for address, is_pooled, wait in (
        (postgres.url("postgres"), False, "30s"),
        (postgres.url("postgres") + "?options=-c%20lock_timeout%3D2s", False, "2s"),
        (pgbouncer.url("postgres"), True, "30s"),
    ):
        with connected(address) as connection:
            connection.set_autocommit(False)
            assert (one(connection, "SHOW lock_timeout"), connection.is_pooled) == (wait, is_pooled)


def test_rows_are_streamed_through_a_pooler_between_other_queries(pgbouncer, connected):
    with connected(pgbouncer.url("postgres")) as connection:
        for _ in range(4):  # More than the pool holds, had each kept its session.
            with connection.chunked_cursor() as cursor:
                cursor.execute("SELECT 1 / (%s - n) FROM generate_series(1, 4) n", [4])  # The last row cannot be made.
                assert [(cursor.fetchone()[0], one(connection, "SELECT 7")) for _ in range(3)] == [
                    (0, 7),
                    (0, 7),
                    (1, 7),
                ]


def test_postgresqls_certificate_is_verified_even_if_the_home_cannot_be_read(
    postgres, tls_redis, connected, tmp_path, monkeypatch
):
    (tmp_path / ".postgresql").symlink_to(".postgresql")  # Unlike a mode, a loop keeps root out too.
    monkeypatch.setenv("HOME", str(tmp_path))
    address = f"{postgres.url('postgres')}?sslmode=verify-full&sslrootcert="
    with connected(f"{address}{postgres.ca}") as connection:
        assert one(connection, "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
    with connected(f"{address}{tls_redis.ca}") as connection, pytest.raises(OperationalError, match="verify failed"):
        connection.ensure_connection()
    with connected(f"{address}{tls_redis.ca}"):
        assert ["sslrootcert=" in finding.remedy for finding in database.check()] == [True]


@pytest.mark.parametrize(
    ("name", "setup", "symptom"),
    [
        ("empty", "REVOKE CREATE ON SCHEMA public FROM PUBLIC", "permission denied for schema public"),
        ("anothers", "CREATE TABLE django_migrations (id int, app text, name text, applied date)", "for table django_"),
    ],
)
def test_a_user_who_does_not_own_the_database_is_told_what_to_ask_for(postgres, connected, name, setup, symptom):
    address = postgres.new_database(name).replace("test@", f"{name}_user@")
    postgres.query(name, f"CREATE USER {name}_user; {setup}")
    remedy = f"ALTER DATABASE {name} OWNER TO {name}_user"
    with connected(address):
        with pytest.raises(Refusal, match=f"{symptom}.* {remedy}"):
            migrating.migrate()
        assert remedy in next(finding.text for finding in database.check() if finding.level == "FAIL")


@pytest.mark.parametrize(
    ("address", "fault"),
    [
        ("rediss://127.0.0.1:{port}/0", "unable to get local issuer.*ssl_ca_certs="),
        ("rediss://localhost:{port}/0?ssl_ca_certs={ca}", "Hostname mismatch"),
        ("rediss://127.0.0.1:{port}/0?ssl_ca_certs={ca}.missing", "does not exist"),
        ("rediss://127.0.0.1:{port}/0?ssl_ca_certs={ca}", None),
        ("rediss://localhost:{port}/0?ssl_cert_reqs=none", None),
    ],
)
def test_redis_must_prove_who_it_is_unless_the_address_says_not(tls_redis, monkeypatch, address, fault):
    address = environment.broker(address.format(port=tls_redis.port, ca=tls_redis.ca))
    monkeypatch.setattr(celery.app, "connection_for_write", lambda **options: Connection(address, **options))
    if fault:
        with pytest.raises(Refusal, match=fault):
            celery.require_trusted_broker()
    else:
        with celery.impatient_connection() as connection:
            assert connection.default_channel.client.ping()


def test_the_doctor_misses_the_worker_and_beat_and_then_redis(tls_redis, settings, monkeypatch):
    settings.REDIS_URL = f"{tls_redis.url}?ssl_cert_reqs=none"
    monkeypatch.setattr(celery.app, "connection_for_write", lambda **options: Connection(settings.REDIS_URL, **options))
    monkeypatch.setattr(broker, "PING_SECONDS", 0.1)
    assert [(one.level, one.remedy.split()[-1]) for one in broker.check()] == [
        ("warn", "REDIS_URL."),
        ("FAIL", "REDIS_URL."),
        ("FAIL", "beat`."),
    ]
    settings.REDIS_URL = tls_redis.url.replace("//", "//nobody:wrong@") + "?ssl_cert_reqs=none"
    assert [(one.level, "password" in one.remedy) for one in broker.check()] == [("FAIL", True)]

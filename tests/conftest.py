import gc
import itertools
import os
import sys
from contextlib import ExitStack
from functools import cache

import httpx
import pytest
import time_machine
from django.db import connection, transaction
from hypothesis import settings

from tests.support.api import Api
from tests.support.live import LiveSite
from tests.support.migrated import copy_migrated_database
from tests.support.shortcuts import CLOCK_STARTS, Shortcuts

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

SLOW_FIXTURES = {"live", "site", "provider", "upgraded"}
gc.set_threshold(20_000)  # At the default of 700, collecting takes a fifteenth of the run.


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Mark the tests that DATABASE_URL affects, and move the files that start servers to the front.

    pytest-django would put those last, and one worker would end the run alone on one of them.
    """
    for item in items:
        if "django_db_setup" in item.fixturenames or item.get_closest_marker("django_db"):
            item.add_marker("database")
    yield
    slow = {item.path for item in items if SLOW_FIXTURES.intersection(item.fixturenames)}
    items.sort(key=lambda item: item.path not in slow)


def pytest_make_parametrize_id(val, argname):
    """Bytes stay out of a test's name: a gzip or a zip holds the time, and every worker must find the same names."""
    return argname if isinstance(val, bytes) else None


@pytest.hookimpl(wrapper=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, since tests often wait for a server."""
    return (yield) + 1


def pytest_runtest_setup(item):
    if item.get_closest_marker("services") and not os.environ.get("DATABASE_URL"):
        pytest.skip("runs with the PostgreSQL suite: make test-services")


@pytest.fixture(scope="session")
def django_db_keepdb(django_db_modify_db_settings):
    """On SQLite, pytest-django is given a database that is migrated already."""
    if on_sqlite := connection.vendor == "sqlite":
        copy_migrated_database(connection.settings_dict["TEST"]["NAME"])
    return on_sqlite


@pytest.fixture(autouse=True)
def _seeded_surfaces(monkeypatch):
    """Frames are drawn under a surface's secret seed, so the tests fix it."""
    from judges.models import Surface

    seeds = (f"seed-{number}" for number in itertools.count())
    monkeypatch.setitem(vars(Surface._meta.get_field("seed")), "_get_default", lambda: next(seeds))


@pytest.fixture(autouse=True)
def _jobs_must_not_fail(caplog):
    """The runner only logs a failure, which would otherwise leave a test reading stale figures."""
    yield
    failures = [record for record in caplog.get_records("call") if record.name == "core.jobs" and record.exc_info]
    assert not failures, failures[0].exc_info[1]


@pytest.fixture(autouse=True)
def _own_journals(monkeypatch, tmp_path_factory, request):
    """The client keeps an unfinished run's verdicts in the user's home, which no test may touch or share."""
    folder = tmp_path_factory.getbasetemp() / "state" / str(abs(hash(request.node.nodeid)))
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))


@pytest.fixture(scope="session", autouse=True)
def _one_tls_context():
    """Each client would read the system's certificates afresh, which takes longer than most of its tests."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(httpx, "create_ssl_context", cache(httpx.create_ssl_context))
        yield


@pytest.fixture
def api(db, request):
    with ExitStack() as travels:
        yield Api(Shortcuts(request, travels))


@pytest.fixture
def live(tmp_path):
    with LiveSite(tmp_path) as site:
        yield site


@pytest.fixture
def cli(db, monkeypatch, capsys):
    """Run a command in this process. Returns its exit code and all that it printed."""
    from judgecert import cli, migrating

    monkeypatch.setattr(migrating, "migrate", lambda: None)  # The test database is migrated already.
    monkeypatch.setattr("django.conf.settings.REDIS_URL", "")

    def run(*args):
        monkeypatch.setattr(sys, "argv", ["judgecert", *map(str, args)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        printed, code = capsys.readouterr(), stopped.value.code
        return (1, printed.out + printed.err + code) if isinstance(code, str) else (code, printed.out + printed.err)

    return run


@pytest.fixture(scope="session", autouse=True)
def _flush_past_the_triggers():
    """Tests that commit must empty the tables afterwards, which the append-only triggers would refuse."""
    operations = type(connection.ops)
    flush = operations.execute_sql_flush

    def past_the_triggers(self, statements):
        with transaction.atomic(), connection.cursor() as cursor:
            if connection.vendor == "sqlite":
                found = cursor.execute("SELECT name, sql FROM sqlite_master WHERE type = 'trigger'").fetchall()
                off, on = [f"DROP TRIGGER {name}" for name, _ in found], [sql for _, sql in found]
            else:
                cursor.execute("SELECT tgrelid::regclass::text FROM pg_trigger WHERE NOT tgisinternal")
                tables = [table for (table,) in cursor.fetchall()]
                off, on = ([f"ALTER TABLE {t} {verb} TRIGGER USER" for t in tables] for verb in ("DISABLE", "ENABLE"))
            flush(self, off + statements + on)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(operations, "execute_sql_flush", past_the_triggers)
        yield


@pytest.fixture
def clock():
    """A clock that runs, and that a test can push forward."""
    with time_machine.travel(CLOCK_STARTS) as traveller:
        yield traveller


@pytest.fixture
def method_one(monkeypatch):
    """Candidacies take method 1, as they did before there was another. Calling it lets later ones take the newest."""
    from certification.rules.methods import METHODS, NEWEST

    def make_newest(method=NEWEST):
        for module in ("certification.models", "certification.evidence.frames"):
            monkeypatch.setattr(f"{module}.NEWEST", method)

    make_newest(METHODS[1])
    return make_newest

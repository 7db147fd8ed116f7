"""Here `db`, `api` and `cli` reach a site that a release wrote and the present code has upgraded."""

import json
import lzma
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest
import time_machine
from django.test import override_settings
from typer.testing import CliRunner

from judgecert.cli import app
from tests.support.api import Api
from tests.upgrade.databases import connected_to, new_database, read_rows, restore

RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("releases/*/site.json.xz"))


@pytest.fixture(scope="session", params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    """What the release's make.py recorded."""
    site = json.loads(lzma.decompress((request.param / "site.json.xz").read_bytes()))
    upgraded_at = datetime.fromisoformat(site["written_at"]) + timedelta(hours=1)
    return SimpleNamespace(**site, client=request.param / "client.zip", upgraded_at=upgraded_at)


@pytest.fixture(scope="session")
def upgraded(release, django_db_setup, django_db_blocker, tmp_path_factory):
    """Upgrade once, as users do: by running any command. Gives the database, and its rows as they were before."""
    with django_db_blocker.unblock(), new_database(tmp_path_factory.mktemp("upgraded")) as name:
        with connected_to(name), time_machine.travel(release.upgraded_at), override_settings(REDIS_URL=""):
            restore(release.migrations, release.tables)
            rows_before = read_rows(release.tables)
            done = CliRunner().invoke(app, ["key", "show", "--all"], catch_exceptions=False)
            assert done.exit_code == 0, done.output
        with django_db_blocker.block():
            yield SimpleNamespace(name=name, rows_before=rows_before)


@pytest.fixture
def clock(release):
    """Starts soon after the upgrade, so that its jobs are due and no spot check ages with the calendar."""
    with time_machine.travel(release.upgraded_at + timedelta(hours=1)) as traveller:
        yield traveller


@pytest.fixture
def db(release, upgraded, clock, django_db_blocker, settings, tmp_path):
    """Each test has its own copy of the upgraded site, and really commits."""
    settings.SIGNING_KEY_FILE = tmp_path / "signing-key"
    settings.SIGNING_KEY_FILE.write_text(release.signing_key)
    with django_db_blocker.unblock(), new_database(tmp_path, copy_of=upgraded.name) as name, connected_to(name):
        yield


@pytest.fixture
def api(db, release):
    """Every request carries a token that the release made."""
    api = Api()
    api.tokens |= release.tokens
    return api

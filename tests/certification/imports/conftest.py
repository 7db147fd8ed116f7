from functools import partial

import pytest

from tests.support.contracts import GRADE, OK, calls
from tests.support.labels import import_file


@pytest.fixture
def label(api):
    return partial(import_file, api, reviewer="rev")


@pytest.fixture
def reported(api):
    api.apply(dimensions=[OK, GRADE])
    api.report(calls(6))


@pytest.fixture
def withdraw(api):
    """Withdraw an import, agreeing to whatever that does, and return the cuts that were announced."""

    def run(result):
        path = f"/imports/{result.import_id}/withdrawal"
        effects = api.ok("ops", path)
        api.ok("ops", path, {"confirmation": effects["confirmation"]})
        return effects["cuts"]

    return run


@pytest.fixture
def verifies(cli, settings, tmp_path):
    def run():
        settings.SIGNING_KEY_FILE = tmp_path / "signing-key"
        cli("export", "-o", tmp_path / "history.jsonl")
        return cli("verify", tmp_path / "history.jsonl")[0] == 0

    return run

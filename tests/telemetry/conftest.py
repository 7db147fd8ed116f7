import pytest

from tests.telemetry.support import Exporter


@pytest.fixture
def export(api, clock):
    api.apply()
    api.token("bot")
    return Exporter(api, clock)

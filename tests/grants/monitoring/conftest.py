import pytest

from core import jobs
from grants.webhooks import DELIVER


@pytest.fixture
def granted(api, clock):
    api.to_grant()
    return api


@pytest.fixture
def outbox(settings, monkeypatch):
    """Webhooks are written, and stay in the outbox: nothing is sent."""
    settings.WEBHOOK_URLS = ["http://127.0.0.1/unused"]
    monkeypatch.setitem(jobs.handlers, DELIVER, lambda delivery_id: None)

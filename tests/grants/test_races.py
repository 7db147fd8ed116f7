"""Real threads on a real database. They mean most on PostgreSQL, where only our own locks keep them apart."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from certification.lifecycle import certificates
from grants.models import Grant
from judges.calls import ingest
from judges.contracts import applying
from judges.models import Call, Response
from tests.support.api import CAST, Api
from tests.support.contracts import call, calls


@pytest.fixture
def api(transactional_db):
    api = Api()
    for name in CAST:
        api.token(name)
    return api


def together(*actions):
    def run(action):
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(len(actions)) as pool:
        return list(pool.map(run, actions))


def linger_in(monkeypatch, owner, name):
    """Hold a transaction open at `name`, so that whoever waits on the event is sure to overlap it."""
    inside, real = threading.Event(), getattr(owner, name)

    def slowly(*args, **kwargs):
        inside.set()
        time.sleep(0.4)
        return real(*args, **kwargs)

    monkeypatch.setattr(owner, name, slowly)
    return inside


RIVALS = {
    "contract": (lambda api: api.apply(model="model-2"), applying, "_record_revision"),
    "mismatch": (lambda api: api.report([call(500, model="model-2")]), ingest, "_warn"),
}


@pytest.mark.parametrize("first", ["signature", "rival"])
@pytest.mark.parametrize("rival", RIVALS)
def test_a_signature_that_races_a_change_leaves_no_grant(api, monkeypatch, rival, first):
    api.to_signature()
    digest, (change, *place) = api.status()["evidence_digest"], RIVALS[rival]
    inside = linger_in(monkeypatch, *((certificates, "_document") if first == "signature" else place))
    signed, _ = together(
        lambda: (first == "signature" or inside.wait(30)) and api.sign(evidence_digest=digest),
        lambda: (first == "rival" or inside.wait(30)) and change(api),
    )
    assert signed.status_code == (200 if first == "signature" else 409)
    assert not api.grant()["granted"]
    assert not Grant.objects.filter(revoked_at=None).exists()


def test_two_signatures_issue_one_grant(api):
    api.to_signature()
    digest = api.status()["evidence_digest"]
    replies = together(*[lambda: api.sign(evidence_digest=digest).status_code] * 2)
    assert (sorted(replies), Grant.objects.count()) == ([200, 409], 1)


def test_reviewers_who_claim_at_once_get_different_items(api):
    api.to_review()
    items = together(*(lambda user=user: api.next_item(user) for user in ("rev", "rev2", "both")))
    assert len({item["response"]["input"] for item in items}) == 3


def test_cells_that_store_the_same_responses_at_once_neither_deadlock_nor_double(api):
    api.apply()
    api.apply(judge="other")
    other = calls(400, cell="other/refunds/policy/reply")[::-1]
    together(*(lambda batch=batch: api.report(batch) for batch in (calls(400), other, calls(400), other + calls(400))))
    assert (Response.objects.count(), Call.objects.filter(use="evidence").count()) == (400, 800)

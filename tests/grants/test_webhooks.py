import base64
from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from grants.models import Delivery
from tests.support import successors
from tests.support.contracts import CELL, calls, contract
from tests.support.servers import serving

SECRET = "whsec_" + base64.b64encode(bytes(range(24))).decode()


class Receiver:
    status = 204

    def __init__(self):
        self.received = []

    def __call__(self, request):
        self.received.append(
            (request.headers["webhook-id"], Webhook(SECRET).verify(request.body, dict(request.headers)))
        )
        return self.status, {"Location": "/elsewhere"}, b""

    @property
    def types(self):
        return [event["type"] for _, event in self.received]


@pytest.fixture
def receiver(settings):
    with serving(receiver := Receiver()) as url:
        settings.WEBHOOK_URLS, settings.WEBHOOK_SECRET = [url], SECRET
        yield receiver


def test_each_event_arrives_signed(api, clock, receiver):
    api.to_grant()
    api.report(calls(2, start=1000))
    for days in (11, 4):
        clock.shift(timedelta(days=days))
        api.wait()
    api.ok("ops", "/contracts?dry_run=true", contract(model="model-2"))
    api.apply(model="model-2")
    api.wait()
    assert receiver.types == ["cell.waiting"] * 3 + [
        "grant.issued",
        "cell.waiting",
        "grant.suspension_due",
        "grant.unmonitored",
        "grant.suspended",
        "grant.revoked",
    ]
    assert receiver.received[-1][1]["data"] | {"detail": ""} == {
        "cell": CELL,
        "cause": "identity_changed",
        "detail": "",
    }
    assert not Delivery.objects.exists()


def test_a_refused_delivery_is_retried_under_one_id_and_no_redirect_is_followed(api, clock, receiver):
    receiver.status = 307
    api.apply()
    api.report(calls())
    api.wait()
    api.wait()
    assert len(receiver.received) == 1
    receiver.status = 200
    clock.shift(timedelta(seconds=6))
    api.wait()
    assert receiver.received[0] == receiver.received[1]
    assert not Delivery.objects.exists()


def test_a_wait_says_when_it_is_the_successors(api, receiver):
    successors.to_grant(api)
    successors.certify(api, lambda number: successors.right(number) and number % 40 != 1)
    api.wait()
    waits = [event["data"] for _, event in receiver.received if event["type"] == "cell.waiting"]
    assert [(one["role"], one.get("successor"), one["url"].endswith("#successor")) for one in waits[2:]] == [
        ("approver", None, False),
        *((role, True, True) for role in ("approver", "reviewer", "approver", "operator")),
    ]

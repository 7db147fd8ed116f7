import base64
from datetime import timedelta

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.utils import timezone
from django.utils.http import http_date
from standardwebhooks import Webhook, WebhookVerificationError

from core import jobs
from grants import webhooks
from grants.models import Delivery
from judgecert import environment
from tests.support import successors
from tests.support.contracts import CELL, calls, contract
from tests.support.servers import serving

SECRET, NEW, OTHER = ("whsec_" + base64.b64encode(bytes([byte] * 24)).decode() for byte in range(3))


class Receiver:
    status, headers = 204, {"Location": "/elsewhere"}

    def __init__(self):
        self.received = []

    def __call__(self, request):
        self.received.append(
            (request.headers["webhook-id"], Webhook(SECRET).verify(request.body, dict(request.headers)))
        )
        self.last = request.body, dict(request.headers)
        return self.status, self.headers, b""

    @property
    def types(self):
        return [event["type"] for _, event in self.received]


@pytest.fixture
def receiver(settings):
    with serving(receiver := Receiver()) as url:
        settings.WEBHOOK_URLS, settings.WEBHOOK_SECRETS, receiver.url = [url], {url: [SECRET]}, url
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


def configured(monkeypatch, urls, secrets):
    monkeypatch.setenv("URLS", urls)
    monkeypatch.setenv("SECRETS", secrets)
    return environment.webhooks("URLS", "SECRETS")


def send(*events):
    for event in events:
        webhooks.announce(event)
    jobs.run_due()


def test_an_endpoint_is_signed_for_with_its_own_secrets_old_and_new(db, receiver, settings, monkeypatch):
    settings.WEBHOOK_SECRETS = configured(monkeypatch, f"{receiver.url}/b,{receiver.url}", f"{OTHER}, {NEW} {SECRET}")
    send("one")
    assert Webhook(NEW).verify(*receiver.last) == Webhook(SECRET).verify(*receiver.last)
    with pytest.raises(WebhookVerificationError):
        Webhook(OTHER).verify(*receiver.last)


def test_one_secret_serves_every_endpoint_but_none_goes_without(monkeypatch):
    urls = ",".join(f"http://127.0.0.1/{name}" for name in "abc")
    assert list(configured(monkeypatch, urls, SECRET).values()) == [[SECRET]] * 3
    for secrets, fault in ((f"{SECRET},{NEW}", "has 2 entries and URLS has 3"), (f"{SECRET},,{NEW}", "must be whsec_")):
        with pytest.raises(ImproperlyConfigured, match=fault):
            configured(monkeypatch, urls, secrets)


def test_an_endpoint_that_is_gone_is_left_alone_until_it_takes_a_ping(api, cli, clock, receiver):
    receiver.status = 410
    send("one", "two")
    clock.shift(timedelta(days=1))
    send("three")
    assert (receiver.types, Delivery.objects.count(), webhooks.gone_endpoints().count()) == (["one"], 0, 1)
    assert cli("ping-webhooks") == (1, "Endpoint 1 (127.0.0.1): status 410\n")
    receiver.status = 200
    send("four")
    assert cli("ping-webhooks")[0] == 0
    send("five")
    assert receiver.types == ["one", "ping", "ping", "five"]


def test_a_ping_that_is_taken_brings_back_what_was_given_up_on(db, clock, receiver):
    receiver.status = 500
    send("one")
    for _ in range(10):
        clock.shift(timedelta(days=2))
        send()
    receiver.status = 200
    webhooks.ping(receiver.url)
    send()
    assert (receiver.types, Delivery.objects.count()) == (["one"] * 9 + ["ping", "one"], 0)


@pytest.mark.parametrize(("asked", "seconds"), [("600", 600), ("date", 600), ("9" * 5000, 86_400)], ids=range(3))
def test_retry_after_pauses_every_event_for_that_endpoint(db, clock, receiver, asked, seconds):
    date = http_date(timezone.now().timestamp() + seconds)
    receiver.status, receiver.headers = 429, {"Retry-After": asked.replace("date", date)}
    send("one", "two")
    receiver.status = 200
    clock.shift(timedelta(seconds=seconds - 60))
    send("three")
    assert receiver.types == ["one"]
    clock.shift(timedelta(seconds=120))
    send()
    assert sorted(receiver.types) == ["one", "one", "three", "two"]


@pytest.mark.parametrize("asked", ["soon", "-5", "Sat, 01 Jan 2000 00:00:00 GMT"])
def test_a_retry_after_that_asks_for_nothing_leaves_the_usual_waits(db, clock, receiver, asked):
    receiver.status, receiver.headers = 503, {"Retry-After": asked}
    send("one", "two")
    clock.shift(timedelta(seconds=6))
    send()
    assert receiver.types == ["one", "two"] * 2

"""Real threads on a real database. They mean most on PostgreSQL, where only our own locks keep them apart."""

import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection, transaction

from certification.lifecycle import candidacies, certificates, successors
from certification.review import disputes
from grants.models import Grant
from grants.monitoring import rounds
from grants.monitoring.detectors import Finding
from judges.calls import ingest
from judges.contracts import applying
from judges.models import Call, Response
from tests.support.api import CAST, Api
from tests.support.approving import doubt_rows
from tests.support.contracts import CELL, call, calls
from tests.support.successors import EDIT, SUCCESSOR, certify, right, stage, to_grant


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
    "mismatch": (lambda api: api.report([call(500, model="model-2")]), ingest, "_report_mismatch"),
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


def against_cut_over(api, monkeypatch, first, rival, *place):
    """Cut over while `rival` runs, with whichever is `first` held open until the other has started."""
    inside = linger_in(monkeypatch, *((applying, "_record_revision") if first == "cut-over" else place))
    return together(
        lambda: (first == "cut-over" or inside.wait(30)) and api.apply(**EDIT)["cut_over"],
        lambda: (first == "rival" or inside.wait(30)) and rival(),
    )


@pytest.fixture
def certified(api):
    to_grant(api)
    return certify(api)["fingerprint"]


def live_grants():
    return list(
        Grant.objects.filter(revoked_at=None).values_list("certificate__candidacy__identity__fingerprint", flat=True)
    )


either_order = pytest.mark.parametrize("first", ["cut-over", "rival"])


@either_order
def test_a_cut_over_that_races_a_revocation_leaves_no_grant(api, certified, monkeypatch, first):
    def revoke():
        return api.ok("lead", f"/cells/{CELL}/revocation", {})

    against_cut_over(api, monkeypatch, first, revoke, candidacies, "cut")
    assert (live_grants(), api.grant()["granted"], api.state()) == ([], False, "soaking")


@either_order
def test_a_cut_over_that_races_a_second_staging_grants_only_what_was_signed(api, certified, monkeypatch, first):
    against_cut_over(api, monkeypatch, first, lambda: stage(api, prompt="A third."), successors, "stand_beside")
    assert live_grants() == ([certified] if first == "cut-over" else [])
    assert api.status(SUCCESSOR)["fingerprint"] != api.status()["fingerprint"] == certified


@either_order
def test_a_cut_over_that_races_the_settlement_that_undoes_it_leaves_no_grant(api, monkeypatch, first):
    to_grant(api)
    certify(api, lambda number: right(number) and number % 30 != 1)
    undoing = None
    with transaction.atomic():  # Find how many of these settlements it takes, and undo them.
        for count, dispute in enumerate(doubt_rows(api, 8)):
            api.ok("lead", f"/disputes/{dispute['id']}", {"label": "pass"})
            if undoing is None and api.ok("lead", f"/cells/{SUCCESSOR}")["state"] != "certified":
                undoing = count
        transaction.set_rollback(True)
    *earlier, last = doubt_rows(api, 8)[: undoing + 1]
    for dispute in earlier:
        api.ok("lead", f"/disputes/{dispute['id']}", {"label": "pass"})

    def settle():
        return api.ok("lead", f"/disputes/{last['id']}", {"label": "pass"})

    cut_over, _ = against_cut_over(api, monkeypatch, first, settle, disputes, "count_settlement")
    assert (bool(cut_over), live_grants(), api.state()) == (first == "cut-over", [], "reviewing")


@either_order
def test_a_cut_over_that_races_the_label_that_cuts_the_cell_leaves_no_grant(clock, api, certified, monkeypatch, first):
    api.report([call(n, bad=True, flagged=False, retry_of="call-1") for n in range(1000, 1002)])
    clock.shift(timedelta(days=1))
    api.wait()
    api.answer(api.next_item(), "fail")
    item = api.next_item()
    monkeypatch.setattr(rounds, "present_finding", lambda *_: Finding("That was one too many.", []))
    cut_over, _ = against_cut_over(api, monkeypatch, first, lambda: api.answer(item, "fail"), candidacies, "cut")
    assert (bool(cut_over), live_grants(), api.state()) == (first == "cut-over", [], "soaking")


def test_old_and_new_producers_see_no_gap_and_no_retry_without_a_grant(api, certified):
    old, numbers, cut = api.status()["fingerprint"], itertools.count(1001, 2), threading.Event()
    running = threading.Barrier(4, timeout=60)

    def through_the_cut_over(ask):
        """Ask from before the cut-over begins until three times after it has ended."""
        seen = [ask()]
        running.wait()
        while not cut.is_set():
            seen.append(ask())
        return seen, [ask() for _ in range(3)]

    def producer(fingerprint):
        return through_the_cut_over(
            lambda: api.ok("bot", "/reflections", call(next(numbers), fingerprint=fingerprint))["action"]
        )

    def cut_over():
        running.wait()
        try:
            return api.apply(**EDIT)["cut_over"]
        finally:
            cut.set()

    olds, news, grants, cells = together(
        lambda: producer(old),
        lambda: producer(certified),
        lambda: through_the_cut_over(lambda: api.grant()["granted"]),
        cut_over,
    )
    assert (cells, {*grants[0], *grants[1]}) == ([CELL], {True})
    for (during, after), was, now in ((olds, "retry", "deliver"), (news, "deliver", "retry")):
        assert ([action for action, _ in itertools.groupby(during + after)], set(after)) == ([was, now], {now})


def test_drafts_that_name_their_cells_in_opposite_orders_do_not_deadlock(api, monkeypatch):
    cells = [CELL, "other/refunds/policy/reply"]
    api.apply()
    api.apply(judge="other")
    linger_in(monkeypatch, ingest, "store_responses")
    drafts = [[call(number, cell=cell) for cell in order] for number, order in enumerate([cells, cells[::-1]])]
    replies = together(*(lambda sent=sent: api.ok("bot", "/reflections/draft", {"calls": sent}) for sent in drafts))
    assert [[one["cell"] for one in reply["decisions"]] for reply in replies] == [cells, cells[::-1]]
    assert Call.objects.count() == 4

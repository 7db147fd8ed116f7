"""Two web servers, two workers and beat, as real processes, while things are killed around them."""

import itertools
import json
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psycopg
import pytest

from tests.support.contracts import CELL, call, calls, truth
from tests.support.live import LiveSite, eventually, stop

pytestmark = pytest.mark.services

REVOCATIONS = int(os.environ.get("FAULT_REVOCATIONS", 20))
LABELLED = "labelled/refunds/policy/reply"
LONGEST = 600  # Seconds after which a background loop gives up by itself.


@pytest.fixture(scope="module")
def site(postgres, redis, tmp_path_factory):
    env = {"DATABASE_URL": postgres.new_database("faults"), "REDIS_URL": redis.url}
    with LiveSite(tmp_path_factory.mktemp("faults"), **env) as site:
        site.one_token_for_all()
        site.workers = [site.start("worker", "--concurrency", 1) for _ in range(2)]
        site.start("beat")
        site.webs = [site.serve(), site.serve()]
        site.query = lambda statement: postgres.query("faults", statement)
        site.certify()
        yield site


@contextmanager
def meanwhile(*steps):
    """Repeat each step on a thread of its own until the block ends."""
    over, deadline = threading.Event(), time.monotonic() + LONGEST

    def repeat(step):
        while not over.is_set() and time.monotonic() < deadline:
            step()

    with ThreadPoolExecutor(len(steps)) as pool:
        loops = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            over.set()
    for loop in loops:
        loop.result()


def test_no_read_that_began_after_a_revocation_says_granted(site):
    reads, revoked = [], []

    def reader(web):
        def read():
            began = time.monotonic()
            granted = site.ok("bot", f"/cells/{CELL}/grant", url=web.url)["granted"]
            reads.append((began, time.monotonic(), granted))

        return read

    with meanwhile(*map(reader, site.webs)):
        for turn in range(REVOCATIONS):
            site.url = site.webs[turn % 2].url
            if turn % 4 < 2:
                site.apply(policy={"max_labels": 2000 + turn})
            else:
                site.report([call(5000 + turn, model="stranger")])
            acknowledged, seen = time.monotonic(), len(reads)
            eventually(lambda seen=seen: len(reads) > seen + 6)
            status = site.ok("lead", f"/cells/{CELL}") if turn % 4 < 2 else site.approve()
            while status["state"] == "reviewing" and site.review():  # A new candidacy may have new outliers.
                status = site.ok("lead", f"/cells/{CELL}")
            revoked.append((acknowledged, time.monotonic()))
            assert site.sign(evidence_digest=status["evidence_digest"]).status_code == 200
    between = [[granted for began, ended, granted in reads if start < began and ended < end] for start, end in revoked]
    assert all(between)
    assert not any(map(any, between))
    assert any(granted for *_, granted in reads)


class Traffic:
    """Calls and labels, each sent again until some server acknowledges it, as a careful client would."""

    def __init__(self, site):
        self.site, self.numbers, self.calls, self.labels = site, itertools.count(10_000, 5), [], []

    def insist(self, user, path, body):
        def attempt():
            for web in self.site.webs:
                with suppress(httpx.TransportError):
                    reply = self.site.send(user, path, body, url=web.url)
                    assert reply.is_success or reply.status_code == 503, reply.text
                    if reply.is_success:
                        return reply
            return None

        return eventually(attempt)

    def report(self):
        batch = calls(5, start=(first := next(self.numbers)), group=first)
        assert self.insist("bot", "/calls", {"calls": batch}).json()["rejected"] == []
        self.calls += [one["id"] for one in batch]
        time.sleep(0.1)

    def label(self):
        item = self.insist("rev", "/reviews/next", {"cell": LABELLED}).json()
        self.insist("rev", f"/reviews/{item['id']}", {"labels": {"ok": truth(item["response"])}})
        self.labels.append(item["response"]["input"])
        time.sleep(0.2)

    def flows(self):
        before = len(self.calls), len(self.labels)
        eventually(lambda: len(self.calls) > before[0] + 10 and len(self.labels) > before[1] + 1)


def kill_the_workers_in_mid_job(site, postgres):
    """A held table stops the job part-way, which makes the moment certain."""
    with psycopg.connect(postgres.url("faults")) as holder:
        holder.execute("LOCK TABLE certification_grouptally")
        eventually(lambda: site.query("SELECT 1 FROM pg_locks WHERE NOT granted AND locktype = 'relation'"))
        assert site.query("SELECT 1 FROM core_job WHERE held_until IS NOT NULL")
        for worker in site.workers:
            stop(worker)
    site.workers = [site.start("worker", "--concurrency", 1) for _ in range(2)]


def test_nothing_acknowledged_is_lost_or_doubled(site, postgres, redis):
    site.apply(judge="labelled", policy={"min_catch": 0.99})
    site.report(calls(1000, start=100_000, cell=LABELLED))
    site.approve(LABELLED)
    traffic, probe = Traffic(site), lambda path: site.http.get(site.url + path).status_code

    with meanwhile(traffic.report, traffic.label):
        traffic.flows()
        kill_the_workers_in_mid_job(site, postgres)
        traffic.flows()

        redis.process.send_signal(signal.SIGSTOP)
        traffic.flows()
        redis.halt()
        traffic.flows()
        assert probe("/readyz") == 200
        assert site.ok("bot", "/reflections", call(9001))["action"] == "retry"
        assert site.apply(policy={"min_catch": 0.55})["revoked"] == [CELL]
        assert site.ok("bot", "/reflections", call(9003))["reason"] == "not_granted"
        redis.start()

        postgres.halt()
        assert (probe("/readyz"), probe("/healthz"), site.send("bot", f"/cells/{CELL}/grant").status_code) == (
            503,
            200,
            503,
        )
        postgres.start()
        traffic.flows()

        stop(site.webs[0])
        traffic.flows()

    site.url = site.webs[1].url
    eventually(
        lambda: (
            not site.query("SELECT 1 FROM core_job WHERE due_at < now() + interval '1 minute' AND name = 'refresh'")
        ),
        120,
    )
    stored = site.query("SELECT given_id FROM judges_call WHERE given_id ~ '^call-[1-9][0-9]{4}$'")
    assert sorted(given_id for (given_id,) in stored) == sorted(traffic.calls)
    bodies = site.query("SELECT body FROM certification_label JOIN judges_response r ON r.id = response_id")
    inputs = [json.loads(body)["input"] for (body,) in bodies]
    assert sorted(one for one in inputs if len(one) == len("question 100000")) == sorted(traffic.labels)
    [(tally,)] = site.query("SELECT tally FROM certification_candidacy WHERE current AND cell_id = 1")
    assert json.loads(tally)["n"] == 120 + len(traffic.calls) + 2
    assert site.query("SELECT 1 FROM core_job WHERE failures > 0") == []
    site.run("export", "-o", "history.jsonl")
    site.run("verify", "history.jsonl")

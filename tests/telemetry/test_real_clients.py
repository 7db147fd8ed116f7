"""Real SDKs and providers against a real server. Node's come from `npm ci` in emitters/."""

import json
import os
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.contracts import CELL, MODEL
from tests.support.live import LiveSite, stop
from tests.support.migrated import ROOT
from tests.support.servers import serving
from tests.telemetry.support import MARKS, request, score, span

EMITTERS = Path(__file__).with_name("emitters")
# No exporter may find an endpoint, or a detector of resources, in whoever runs the tests.
CLEAN = {name: value for name, value in os.environ.items() if not name.startswith("OTEL_")} | {"NO_PROXY": "127.0.0.1"}

pytestmark = pytest.mark.services
needs_node = pytest.mark.skipif(not (EMITTERS / "node_modules").exists(), reason=f"run `npm ci` in {EMITTERS}")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("site")) as site:
        site.start_from_a_grant()
        site.server = site.serve()
        yield site


def run(*command, **env):
    done = subprocess.run(command, cwd=EMITTERS, env=CLEAN | env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def node(script, **given):
    return json.loads(run("node", script, json.dumps(given)) or "null")


def calls_on(site, text):
    """Give the use, scores and judge's text of each call whose response holds `text`."""
    query = """SELECT use, scores, words FROM judges_call made JOIN judges_response judged ON judged.id = response_id
        WHERE instr(body, ?) ORDER BY made.id"""
    with closing(sqlite3.connect(site.home / "judgecert.sqlite3")) as database:
        return [(use, *map(json.loads, rest)) for use, *rest in database.execute(query, [text])]


def test_pydantic_evals_needs_only_the_sdks_variables(site):
    run(
        *(sys.executable, "evals.py"),
        OTEL_EXPORTER_OTLP_ENDPOINT=f"{site.url}/otlp",
        OTEL_EXPORTER_OTLP_HEADERS=f"Authorization=Bearer%20{site.token('bot')}",
        OTEL_RESOURCE_ATTRIBUTES=",".join(f"{name}={value}" for name, value in MARKS.items()),
    )
    assert calls_on(site, "From pydantic-evals") == [("evidence", {"ok": False}, {"critique": "It promises too much."})]


@needs_node
def test_the_node_sdk(site):
    node("sdk.js", url=site.url, token=site.token("bot"), marks=MARKS)
    assert calls_on(site, "From Node 🙂") == [("evidence", {"ok": False}, {})]


def test_the_python_ofrep_provider(site, monkeypatch):
    from openfeature import api
    from openfeature.contrib.provider.ofrep import OFREPProvider
    from openfeature.evaluation_context import EvaluationContext

    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    headers = {"Authorization": f"Bearer {site.token('bot')}"}
    api.set_provider_and_wait(OFREPProvider(site.url, headers_factory=lambda: headers), "judgecert")

    def flag(key, default, **context):
        return api.get_client("judgecert").get_boolean_details(key, default, EvaluationContext(attributes=context))

    granted = flag(CELL, False, model=MODEL, fingerprint=site.grant()["fingerprint"])
    assert (granted.value, granted.flag_metadata["max_retries"]) == (True, 2)
    assert flag(CELL, True).value is flag(CELL, True, model="model-2").value is False
    assert flag(f"{CELL}s", False, model=MODEL).error_code == "FLAG_NOT_FOUND"


@needs_node
def test_the_node_ofrep_provider(site):
    contexts = [{"model": MODEL}, {"model": MODEL, "fingerprint": "a" * 64}]
    flags = node("flag.js", url=site.url, token=site.token("bot"), cell=CELL, contexts=contexts)
    assert [(flag["value"], flag["variant"]) for flag in flags] == [(True, "granted"), (False, "not_granted")]


@needs_node
def test_the_typescript_loop_retries_only_when_allowed(site, tmp_path):
    options = ["--strict", "--skipLibCheck", "--target", "es2022", "--module", "es2022", "--outDir", tmp_path]
    run("node_modules/.bin/tsc", ROOT / "examples" / "reflect.ts", *options)
    compiled = (tmp_path / "reflect.js").rename(tmp_path / "reflect.mjs").as_uri()

    def faulty(asked):
        _, fault, protocol, *_ = asked.path.split("/")
        if (fault, protocol) == ("half", "ofrep"):
            return 200, {}, b'{"value": true}'
        if fault == "slow":
            time.sleep(0.5)
        return {"slow": (200, {}, b'{"value": true}'), "odd": (200, {}, b'{"value": "true"}')}.get(
            fault, (503, {}, b"")
        )

    with serving(faulty) as mock, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        unwell = {
            "down": {"url": f"http://127.0.0.1:{deaf.getsockname()[1]}"},
            "slow": {"url": f"{mock}/slow", "timeoutMs": 100},
            "odd": {"url": f"{mock}/odd"},
            "half": {"url": f"{mock}/half"},
            "stranger": {"token": "jc_unknown"},
        }
        cases = {name: {"drafts": ["bad", "good"], "site": change} for name, change in unwell.items()} | {
            "mended at last": {"drafts": ["bad 1", "bad 2", "good"]},
            "never mended": {"drafts": ["bad 1", "bad 2", "bad 3", "good"]},
            "judge crashes": {"drafts": ["bad", "good, crash"]},
            "producer crashes": {"drafts": ["bad"]},
            "invents": {"drafts": ["bad, no data", "good"]},
            "other model": {"drafts": ["bad", "good"], "judge": {"model": "model-2"}},
        }
        own = {"url": site.url, "token": site.token("bot"), "timeoutMs": 30_000}
        judge = {"cell": CELL, "model": MODEL, "fingerprint": site.grant()["fingerprint"]}
        results = node("loop.js", compiled=compiled, site=own, judge=judge, cases=cases)
    assert results == {name: ["bad", "not_granted", []] for name in [*unwell, "other model"]} | {
        "half": ["bad", "no_decision", []],
        "mended at last": ["good", "passed", ["Mend bad 1", "Mend bad 2"]],
        "never mended": ["bad 1", "retries_exhausted", ["Mend bad 1", "Mend bad 2"]],
        "judge crashes": ["bad", "unscored", ["Mend bad"]],
        "producer crashes": ["bad", "producer_failed", ["Mend bad"]],
        "invents": ["bad, no data", "honest_absence", ["Mend bad, no data"]],
    }
    assert [use for use, *_ in calls_on(site, "mended at last")] == ["evidence", "retry", "retry"]
    assert len(calls_on(site, "other model")) == 1


def test_acknowledged_parts_survive_a_killed_server(site):
    def send(signal, part):
        body, headers = request(signal, [part]), {"Authorization": f"Bearer {site.token('bot')}"}
        assert site.http.post(f"{site.url}/otlp/v1/{signal}", json=body, headers=headers).json() == {}

    send("traces", span(9001))
    send("logs", score(9002))
    stop(site.server)
    site.server = site.serve()
    send("logs", score(9001))
    send("traces", span(9002))
    assert len(calls_on(site, "reply 9001") + calls_on(site, "reply 9002")) == 2

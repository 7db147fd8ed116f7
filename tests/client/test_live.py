"""Against a real server in a process of its own. Each test certifies a judge of its own, on shared labels."""

import itertools
import json
import re
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import httpx
import pytest

from judgecert_client import Client, Counts, Draft, Judgement, Request, Response, ServerError, load_cell
from tests.client.policy.support import skipping_the_confident
from tests.client.support import Script, completion, judge, serving
from tests.support.contracts import calls, contract, truth
from tests.support.live import LiveSite, eventually, stop

ROOT = Path(__file__).parents[2]
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("site")) as site:
        site.add_users("bot", "ops", "rev", "lead")
        site.server = site.serve()
        yield site


@pytest.fixture
def client(connect, site):
    return connect(site.url, site.token("bot"))


def certify(site, document, name):
    site.apply(document)
    site.report(calls(cell=name))
    site.recertify(name)
    return load_cell(document, name)


def new_judge(site):
    name = f"critic-{next(NUMBERS)}"
    return certify(site, contract(judge=name), f"{name}/refunds/policy/reply")


def new_request():
    return Request(f"live question {next(NUMBERS)}", grounding="the policy")


def stored(site, cell, columns):
    [file] = site.home.glob("*.sqlite3")
    query = f"SELECT {columns} FROM judges_call c JOIN judges_cell ON judges_cell.id = c.cell_id WHERE name = ?"
    with closing(sqlite3.connect(file)) as database:
        return database.execute(query, [cell.name]).fetchall()


def test_the_readmes_five_lines_reflect(site, tmp_path, monkeypatch, capsys):
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    code = re.search(r"## Reflect in five lines\n.*?```python\n(.*?)```", readme, re.DOTALL)[1]
    assert len([line for line in code.splitlines() if line]) == 5
    assert code in (ROOT / "client/README.md").read_text(encoding="utf-8")
    document = contract(judge="policy-critic", surface="refund-reply") | {"surfaces": [{"name": "refund-reply"}]}
    certify(site, document, "policy-critic/refunds/policy/refund-reply")
    (tmp_path / "contract.yaml").write_text(json.dumps(document))

    def model(handler):
        output = json.loads(handler.body["messages"][1]["content"])["output"]
        return completion({"quotes": [output], "critique": "It is too late.", "scores": {"ok": output != "Refunded."}})

    script = Script("Refunded.", "Declined.")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("JUDGECERT_URL", site.url)
    monkeypatch.setenv("JUDGECERT_TOKEN", site.token("bot"))
    monkeypatch.setitem(Client.__init__.__kwdefaults__, "time_limit", 30)  # A busy machine is not an outage.
    with serving(model) as url:
        monkeypatch.setenv("OPENAI_BASE_URL", url)
        monkeypatch.setenv("OPENAI_API_KEY", "key")
        exec(code, {"question": "A refund, please.", "policy": "Within 30 days.", "write_reply": script})
    assert capsys.readouterr().out == "Declined. passed False\n"
    assert script.feedback[1].critique == "It is too late."


def test_a_revocation_in_mid_loop_stops_the_very_next_retry(site, client):
    cell, script = new_judge(site), Script("bad ok", "worse ok", "good")
    assert client.grant(cell).granted

    def produce(request, feedback):
        if feedback:
            site.ok("ops", f"/cells/{cell.name}/revocation", {})
        return script(request, feedback)

    result = client.reflect(cell, new_request(), produce, judge)
    assert (result.output, result.reason, result.unresolved, script.drafts) == ("bad ok", "not_granted", True, ["good"])
    assert client.grant(cell).status == "revoked"


def test_killing_the_server_in_mid_loop_loses_no_response(site, client):
    cell, script = new_judge(site), Script("bad ok", "good")

    def produce(request, feedback):
        if feedback:
            stop(site.server)
        return script(request, feedback)

    try:
        first = client.reflect(cell, new_request(), produce, judge)
        second = client.reflect(cell, new_request(), Script("bad ok", "good"), judge)
    finally:
        site.server = site.serve(port=httpx.URL(site.url).port)
    assert (first.output, first.reason, first.unresolved) == ("good", "no_decision", False)
    assert (second.output, second.reason, second.unresolved) == ("bad ok", "no_decision", True)

    eventually(lambda: client.flush(1))
    assert client.counts == Counts(sent=3)
    rows = {id: rest for id, *rest in stored(site, cell, "given_id, use, c.at < received_at")}
    made = [rows[attempt.call_id] for attempt in first.history + second.history]
    assert made == [["evidence", True], ["retry", True], ["evidence", True]]


def test_an_observers_calls_count_as_evidence(site, client):
    name = f"observer-{next(NUMBERS)}"
    site.apply(document := contract(judge=name, inline=False, reflection={}))
    cell = load_cell(document, f"{name}/refunds/policy/reply")
    for number in range(250):
        client.report(cell, Response(output=f"seen {number}"), Judgement({"ok": number % 5 > 0}, cell.model))
    client.report(cell, Response(), Judgement({}, cell.model))
    assert (client.flush(60), client.counts) == (True, Counts(sent=250, rejected=1))
    counted = site.status(cell.name)["dimensions"]["ok"]
    assert (counted["scored"], counted["flagged"]) == (250, 50)


def test_a_new_model_is_previewed_and_replayed_in_one_call_each(site, client):
    def judge(cell, response):
        return Judgement({"ok": truth(vars(response)) == "pass"}, cell.model)

    old = new_judge(site)
    document = contract(judge=old.name.split("/")[0], model="model-2")
    cell = load_cell(document, old.name)
    preview = client.preview(cell, judge, operator_token=site.token("ops"))
    assert (preview.would_pass, preview.differences, preview.reply["missing"]) == (True, [], 0)
    assert client.grant(old).granted

    site.apply(document)
    with pytest.raises(ServerError) as refused:
        client.replay(cell, judge)
    assert refused.value.status == 403

    replay = client.replay(cell, judge, operator_token=site.token("ops"))
    assert (replay.reported, replay.unscored, replay.rejected, replay.warnings) == (120, 0, (), ())
    rows = stored(site, cell, "use, response_id")
    replayed, judged = ({response for use, response in rows if use == wanted} for wanted in ("replay", "evidence"))
    assert replayed == judged


def test_the_example_runs_and_its_contract_applies(site):
    done = subprocess.run([sys.executable, "examples/refund_desk.py"], cwd=ROOT, capture_output=True, text=True)
    reasons = re.findall(r"(\w+), drafts: (\d)", done.stdout)
    expected = ["passed 1", "passed 2", "passed 2", "honest_absence 1", "no_decision 1", "not_granted 1"]
    assert ([" ".join(reason) for reason in reasons], done.stderr) == (expected, "")
    assert "policy-critic" in site.run("apply", ROOT / "examples/contract.yaml", "--dry-run").stdout


def test_only_a_policys_random_share_is_evidence(site):
    cell, policy = new_judge(site), skipping_the_confident(0.5, 0.5, 0.05)
    with Client(site.url, site.token("bot"), time_limit=30) as client:
        scripts = (Script(Draft("bad ok", confidence=confidence), "good") for confidence in (0.9, 0.1, 0.9))
        reasons = [client.reflect(cell, new_request(), script, judge, policy=policy).reason for script in scripts]
    assert reasons == ["skipped", "passed", "passed"]
    assert [use for _, use in sorted(stored(site, cell, "c.id, use"))[120:]] == ["picked", "retry", "evidence", "retry"]

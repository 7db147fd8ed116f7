"""`judgecert-client score`, against a real server and a stand-in for the model."""

import threading

import httpx
import pytest

from judgecert_client import Judgement, load_cell
from tests.client.model import answer, refusal
from tests.support.contracts import CELL, answering_in, calls, contract, truth
from tests.support.live import LiveSite, eventually, stop
from tests.support.successors import SUCCESSOR, wanted


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("site")) as site:
        site.start_from_a_grant()
        site.server = site.serve()
        site.report(calls(200, start=120))
        yield site


def stage(site, document):
    site.ok("ops", "/contracts?stage=true", document)
    site.wait()
    return {row["output"] for row in wanted(site)}


def test_score_takes_a_successor_to_its_soak_approval_through_limits_outages_and_a_kill(site, terminal, model):
    outputs, held = stage(site, terminal.contract), threading.Event()
    garbled = []

    def trouble(number, output):
        if number == 7:
            garbled.append(output)
            return answer("I would rather not say.")
        if number > 100 and held.wait(60):
            return refusal(500)
        return {3: refusal(429, Retry_After="1"), 40: refusal(503)}.get(number)

    model.trouble = trouble
    process = terminal.start("score")
    eventually(lambda: len(model.arrivals) == 108)
    process.kill()
    process.communicate()
    held.set()

    model.trouble = lambda *_: None
    code, printed = terminal.run("score")
    status = site.status(SUCCESSOR)
    assert (code, model.answered) == (0, dict.fromkeys(outputs, 1)), printed
    assert (status["state"], status["wanted"], status["dimensions"]["ok"]["unscored"]) == (
        "awaiting_soak_approval",
        0,
        1,
    )
    assert printed.endswith(f"Next: {status['next_step']}\n")
    assert site.grant()["granted"]
    assert ("Nothing new" in terminal.run("score")[1], model.answered.total()) == (True, len(outputs))


def test_a_contract_that_is_neither_staged_nor_applied_costs_no_model_call(site, terminal, model):
    stage(site, answering_in("critique", "scores"))
    code, printed = terminal.run("score")
    assert (code, "neither staged nor applied" in printed) == (1, True)
    terminal.contract = answering_in("scores", "critique")
    assert ("Only the order" in terminal.run("score")[1], model.arrivals) == (True, [])


def test_a_token_that_cannot_report_costs_no_model_call(site, terminal, model):
    stage(site, terminal.contract)
    code, printed = terminal.run("score", JUDGECERT_TOKEN=site.token("ops"))
    assert (code, "producer" in printed, model.arrivals) == (1, True, [])


def test_an_outage_that_lasts_leaves_its_responses_wanted(site, terminal, model):
    outputs = stage(site, terminal.contract)
    model.trouble = lambda number, _: number > 30 and refusal(502)
    code, printed = terminal.run("score", "--patience", "1")
    assert (code, "Run the command again" in printed, len(wanted(site))) == (1, True, len(outputs) - 30)


def test_a_response_that_gets_no_verdict_is_reported_and_asked_for_once(site, terminal, model):
    long = min(outputs := stage(site, terminal.contract))
    model.trouble = lambda _, output: output == long and refusal(400, "Too long.")
    code, printed = terminal.run("score")
    assert (code, "No verdict on 1 response" in printed, "Too long." in printed) == (1, True, True), printed
    assert ([row["output"] for row in wanted(site)], len(model.arrivals)) == ([long], len(outputs))


def test_a_server_that_restarts_meanwhile_is_waited_for(site, terminal, model):
    outputs = stage(site, terminal.contract)

    def kill_the_server(number, output):
        if number == 20:
            stop(site.server)

    model.trouble = kill_the_server
    process = terminal.start("score")
    next(line for line in process.stdout if line.startswith("Waiting for the server. /calls"))
    site.server = site.serve(port=httpx.URL(site.url).port)
    process.communicate(timeout=120)
    assert (process.returncode, model.answered, wanted(site)) == (0, dict.fromkeys(outputs, 1), [])


def test_scoring_stops_when_another_successor_is_staged_meanwhile(site, terminal, model):
    outputs = stage(site, terminal.contract)

    def restage(number, output):
        if number == 1:
            stage(site, contract(prompt="Someone else's edit."))

    model.trouble = restage
    code, printed = terminal.run("score")
    assert (code, "does not take these scores" in printed, len(model.arrivals) < len(outputs)) == (1, True, True)


def test_what_becomes_wanted_while_the_list_is_being_scored_is_scored_too(site, terminal, connect):
    terminal.contract["cells"][0]["policy"]["soak_margin"] = 0.05  # It needs more traffic than there is yet.
    first, scored = stage(site, terminal.contract), []

    def judge(cell, response):
        scored.append(response.output)
        if len(scored) == 1:
            site.report(calls(30, start=1000 + len(first)))
        return Judgement({"ok": truth(vars(response)) == "pass"}, cell.model)

    client = connect(site.url, site.token("bot"))
    result = client.score_wanted(load_cell(terminal.contract, CELL), judge, operator_token=site.token("ops"))
    assert (result.staged, result.wanted, result.reported, len(scored)) == (True, 0, len(first) + 30, len(first) + 30)


def test_a_change_that_was_applied_without_staging_is_scored_on_the_cells_own_list(site, terminal, model):
    other = contract(judge="other")
    terminal.contract["judges"] += other["judges"]
    terminal.contract["cells"] += other["cells"]
    site.apply(terminal.contract)
    site.wait()
    site.wait("other/refunds/policy/reply")
    outputs = {row["output"] for row in wanted(site, CELL)}
    code, printed = terminal.run("score")
    assert (code, printed.count("Scoring "), model.answered) == (0, 1, dict.fromkeys(outputs, 1)), printed
    assert (f"Scored {len(outputs)} responses for the applied" in printed, site.state()) == (
        True,
        "awaiting_soak_approval",
    )

"""`judgecert-client try`, against a real server and a stand-in for the model."""

import signal
import sys
import threading
from pathlib import Path

import pytest

from tests.client.model import answer, refusal
from tests.support.contracts import CELL, contract
from tests.support.live import LiveSite, eventually

OWN_JUDGES = """
import asyncio
from judgecert_client import Judgement

def lenient(cell, response):
    return Judgement({"ok": True}, cell.model, "Fine \\x1b[2J by me \\ud800.")

async def harsh(cell, response):
    await asyncio.sleep(0.01)
    return Judgement({"ok": False}, cell.model)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with LiveSite(tmp_path_factory.mktemp("site")) as site:
        site.start_from_a_grant()
        site.serve()
        yield site


def test_try_reports_what_an_edit_broke_through_rate_limits_and_outages(site, terminal, model):
    spoilt = []

    def trouble(number, output):
        if number > 20 and output.startswith("bad") and not spoilt:
            spoilt.append(output)
            return answer({"scores": {"ok": True}, "critique": "Looks fine."})
        return {3: refusal(429, Retry_After="1"), 12: refusal(500)}.get(number)

    model.trouble = trouble
    code, printed = terminal.run("try")
    assert (code, set(model.answered.values())) == (0, {1}), printed
    expected = [f"0 fixed and 1 broken, on {len(model.answered)} responses", f"now missed: {spoilt[0]}", "Looks fine."]
    assert all(text in printed for text in [*expected, "never certify", f"{site.url}/cells/{CELL}/trials/", "429"])
    assert site.grant()["granted"]

    asked = len(model.arrivals)
    assert ("1 broken" in terminal.run("try")[1], len(model.arrivals)) == (True, asked)
    assert "0 broken" in terminal.run("try", "--again")[1]


@pytest.fixture
def _interruptible():
    """A shell has its background jobs ignore SIGINT, and the commands that they start would ignore it too."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("_interruptible")
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT, signal.SIGTERM])
def test_try_goes_on_after_it_is_stopped_half_way(terminal, model, how):
    held = threading.Event()
    # A kill cuts off the calls under way. After a gentler signal they end, and are kept.
    model.trouble = lambda number, _: number > 25 and held.wait(60) and how == signal.SIGKILL and refusal(500)
    process = terminal.start("try", "--concurrency", "4")
    eventually(lambda: len(model.arrivals) == 29)
    process.send_signal(how)
    if how != signal.SIGKILL:
        next(line for line in process.stdout if line.startswith("Stopping."))
    held.set()
    process.communicate(timeout=60)
    assert process.returncode == (-how if how == signal.SIGKILL else 130)

    model.trouble = lambda *_: None
    code, printed = terminal.run("try")
    assert (code, set(model.answered.values())) == (0, {1}), printed
    assert f"on {len(model.answered)} responses" in printed


def test_an_outage_that_lasts_stops_the_command_and_is_no_verdict(terminal, model):
    model.trouble = lambda number, _: number > 10 and refusal(503, "Overloaded.")
    code, printed = terminal.run("try", "--patience", "1")
    assert (code, "has not answered for" in printed, "Overloaded." in printed) == (1, True, True)
    model.trouble = lambda *_: None
    code, printed = terminal.run("try")
    assert (code, "0 broken" in printed, "unscored" in printed, set(model.answered.values())) == (0, True, False, {1})


def test_the_console_script_takes_a_plain_or_an_async_function_from_the_working_folder(terminal):
    (terminal.folder / "mine.py").write_text(OWN_JUDGES)
    script = [Path(sys.executable).with_name("judgecert-client")]
    code, printed = terminal.run("try", "--judge", "mine:lenient", program=script)
    assert (code, "now missed" in printed, "Fine ?[2J by me ?." in printed) == (0, True, True), printed
    code, printed = terminal.run("try", "--judge", "mine:harsh", program=script)
    assert (code, "now falsely rejected" in printed, "now missed" in printed) == (0, True, False), printed


def test_without_a_cell_try_takes_those_that_the_contract_changes(site, terminal, model):
    site.apply(other := contract(judge="other"))
    for more in (other, contract(judge="unknown")):
        terminal.contract["judges"] += more["judges"]
        terminal.contract["cells"] += more["cells"]
    code, printed = terminal.run("try")
    assert (code, printed.count("Trying"), f"Trying {CELL}" in printed) == (0, 1, True)
    assert "Skipping unknown/" in printed
    terminal.contract["judges"][0]["prompt"] = "Check it."
    assert "changes no cell" in terminal.run("try")[1]


def test_a_model_that_is_not_the_contracts_stops_the_command_at_its_first_answer(terminal, model):
    model.trouble = lambda *_: answer({"scores": {"ok": True}}, "model-1-2026")
    code, printed = terminal.run("try")
    assert (code, "'model-1-2026' answered" in printed, len(model.arrivals)) == (1, True, 1)


@pytest.mark.parametrize(
    ("options", "env", "said"),
    [
        ([], {"JUDGECERT_OPERATOR_TOKEN": ""}, "JUDGECERT_OPERATOR_TOKEN"),
        ([], {"JUDGECERT_URL": ""}, "Set JUDGECERT_URL"),
        ([], {"OPENAI_BASE_URL": ""}, "or give --judge"),
        (["--cell", "critic/refunds/policy/replies"], {}, f"Did you mean '{CELL}'"),
        (["--judge", "mine.py"], {}, "takes module:function"),
        (["--judge", "absent:judge"], {}, "No module named 'absent'"),
        (["--concurrency", "0"], {}, "not a whole number"),
    ],
)
def test_a_mistake_is_named_before_any_model_is_called(terminal, model, options, env, said):
    code, printed = terminal.run("try", *options, **env)
    assert (code > 0, said in printed, model.arrivals) == (True, True, []), printed

"""The mechanism that every long run shares, seen through `replay` and `preview`."""

import asyncio
import json
import os
import threading
import time
import urllib.error
from dataclasses import replace
from email.utils import formatdate
from pathlib import Path

import httpx
import pytest

from judgecert_client import AsyncClient, Client, ContractError, GroundedJudge, Judgement, Outage, ServerError
from judgecert_client.connection import retry_after
from judgecert_client.scoring.faults import Kind, diagnose
from tests.client.model import Model, answer, refusal
from tests.client.support import ONE, Site, judge
from tests.support.servers import serving

ROWS = [{"digest": f"d{n}", "output": f"{['good', 'bad ok'][n % 2]} {n}", "grounding": "policy"} for n in range(30)]


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("judgecert_client.scoring.backoff.FIRST_PAUSE", 0.01)
    return Site(ROWS)


def reported(site):
    return [call for body in site.posted for call in body["calls"]]


def journals():
    return list(Path(os.environ["XDG_STATE_HOME"]).glob("judgecert-client/*"))


class Counting:
    """A judge that notes what it is asked, and raises `error` once it has given `verdicts`."""

    def __init__(self, verdicts=1000, error=None):
        self.verdicts, self.error, self.scored = verdicts, error, []

    def __call__(self, cell, response):
        if len(self.scored) >= self.verdicts:
            raise self.error
        self.scored.append(response.output)
        return judge(cell, response)


def test_as_many_calls_run_at_once_as_asked_and_no_more(connect, site):
    together, running, most = threading.Barrier(4, timeout=30), set(), []

    def meeting(cell, response):
        running.add(response.output)
        most.append(len(running))
        if 10 <= int(response.output.split()[-1]) < 14:
            together.wait()
        running.remove(response.output)
        return judge(cell, response)

    assert (connect(site).replay(ONE, meeting, concurrency=4).reported, max(most)) == (30, 4)


def test_an_async_judge_runs_concurrently_on_its_callers_loop(site):
    running, most, loops = set(), [], set()

    async def slow(cell, response):
        running.add(response.output)
        most.append(len(running))
        loops.add(asyncio.get_running_loop())
        await asyncio.sleep(0.02)
        running.remove(response.output)
        return judge(cell, response)

    async def main():
        async with AsyncClient("http://judgecert.invalid", "token", transport=httpx.MockTransport(site)) as client:
            await client.replay(ONE, slow, concurrency=10)
        return asyncio.get_running_loop()

    assert ({asyncio.run(main())}, max(most)) == (loops, 10)


def test_unless_asked_a_preview_calls_its_judge_on_the_callers_thread(site):
    threads = set()
    with Client("http://judgecert.invalid", "token", transport=httpx.MockTransport(site)) as client:
        client.preview(ONE, lambda *asked: threads.add(threading.current_thread()) or judge(*asked))
    assert threads == {threading.current_thread()}


def test_a_vendors_retry_after_is_waited_out_and_its_outages_are_never_recorded(connect, site):
    outages = {
        1: refusal(429, Retry_After="0.3"),
        5: refusal(503),
        9: (200, {}, b"<html>Down for maintenance</html>"),
        13: (200, {}, b'{"error": {"message": "Overloaded."}}'),
        17: (200, {}, b'{"model": "model-1", "choices": []}'),
    }
    with serving(model := Model(lambda number, output: outages.get(number))) as url:
        replay = connect(site).replay(ONE, GroundedJudge(url), concurrency=4)
    assert (replay.reported, replay.unscored, len(model.arrivals)) == (30, 0, 35)
    assert model.arrivals[1] - model.arrivals[0] >= 0.3
    assert not any("error" in call for call in reported(site))


@pytest.mark.parametrize("content", ["I cannot say.", None, {"scores": {"ok": "perhaps"}}])
def test_an_answer_that_cannot_be_read_is_a_verdict_and_is_asked_for_once(connect, site, content):
    empty = 200, {}, json.dumps({"model": "model-1", "choices": [{"message": {"content": None}}]}).encode()
    with serving(model := Model(lambda *_: answer(content) if content else empty)) as url:
        replay = connect(site).replay(ONE, GroundedJudge(url), concurrency=4)
    assert (replay.reported, replay.unscored, len(model.arrivals)) == (30, 30, 30)
    assert not any("error" in call for call in reported(site))


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        (refusal(401, "Wrong key sk-secret."), "401"),
        (refusal(404, "No such model."), "No such model."),
        (refusal(429, "Out of credit.", "insufficient_quota"), "Out of credit."),
        (refusal(429, Retry_After="3600"), "asks for a wait of 3600 s"),
    ],
)
def test_a_fault_that_waiting_will_not_mend_costs_one_call(connect, site, reply, said):
    with serving(model := Model(lambda *_: reply)) as url, pytest.raises(httpx.HTTPStatusError) as raised:
        connect(site).replay(ONE, GroundedJudge(url), concurrency=8)
    [note] = raised.value.__notes__
    assert (said in note, "secret" in note, len(model.arrivals), site.posted) == (True, False, 1, [])


def test_a_scope_that_the_grounded_judge_cannot_run_is_not_recorded_as_its_verdicts(connect, site):
    with serving(model := Model()) as url, pytest.raises(ContractError, match="must name its grounding"):
        connect(site).replay(replace(ONE, grounding=None), GroundedJudge(url))
    assert (model.arrivals, site.posted) == ([], [])


def test_a_response_that_the_vendor_will_not_take_is_an_error_and_holds_up_no_other(connect, site):
    with serving(model := Model(lambda _, output: output == "good 4" and refusal(400, "Too long."))) as url:
        connect(site).replay(ONE, GroundedJudge(url), concurrency=4)
    [failed] = [call for call in reported(site) if "error" in call]
    assert (failed["output"], "Too long." in failed["error"], len(model.arrivals)) == ("good 4", True, 30)


def test_a_judge_that_fails_to_parse_its_reply_is_not_asked_until_it_succeeds(connect, site):
    asked = []

    def parsing(cell, response):
        asked.append(response.output)
        return json.loads("Well...") if response.output == "good 4" else judge(cell, response)

    assert (connect(site).replay(ONE, parsing).unscored, len(asked)) == (1, 30)


def test_a_run_of_returned_errors_is_an_outage(connect, site):
    with pytest.raises(Outage, match=r"20 errors in a row.*Timed out"):
        connect(site).preview(ONE, lambda cell, response: Judgement({}, cell.model, error="Timed out."))
    assert (site.posted, journals()) == ([], [])


def test_a_response_that_crashes_the_judge_does_not_keep_the_others_from_being_scored(connect, site):
    with pytest.raises(ZeroDivisionError) as raised:
        connect(site).replay(
            ONE, lambda cell, response: 1 / 0 if response.output == "good 0" else judge(cell, response)
        )
    assert (len(reported(site)), "the response d0" in raised.value.__notes__[0]) == (29, True)


@pytest.mark.parametrize("method", ["preview", "replay"])
def test_a_run_that_an_outage_stopped_goes_on_without_scoring_twice(connect, site, method):
    counting, run = Counting(12, ConnectionError("Down.")), getattr(connect(site), method)
    with pytest.raises(ConnectionError):
        run(ONE, counting, patience=0.05)
    [journal] = journals()
    assert journal.stat().st_mode & 0o077 == 0
    with journal.open("ab") as file:
        file.write(b'\n["d12", "cut short by a ki')
    counting.verdicts = 30
    run(ONE, counting, concurrency=3)
    assert (sorted(counting.scored), journals()) == (sorted(row["output"] for row in ROWS), [])
    if method == "replay":
        assert len({json.dumps(call) for call in reported(site)}) == 30  # What was sent again is a duplicate.
    else:
        assert [len(body["scores"]) for body in site.posted] == [30]


def test_another_version_of_the_judge_does_not_go_on_from_this_ones_verdicts(connect, site):
    counting = Counting(12, ConnectionError())
    with pytest.raises(ConnectionError):
        connect(site).preview(ONE, counting, patience=0)
    counting.verdicts = 1000
    connect(site).preview(replace(ONE, fingerprint="0" * 64), counting)
    assert len(counting.scored) == 42


def test_a_run_works_where_no_journal_can_be_written(connect, site, tmp_path, monkeypatch, caplog):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    assert (connect(site).replay(ONE, judge).reported, "in memory only" in caplog.text) == (30, True)


def test_the_servers_rate_limit_and_outage_are_waited_out(connect, site):
    faults, times = [httpx.Response(429, headers={"Retry-After": "0.3"}), httpx.Response(502), None], []

    def shaky(request):
        if request.method == "POST":
            times.append(time.monotonic())
            if faults:
                if fault := faults.pop(0):
                    return fault
                raise httpx.ConnectError("Refused.")
        return site(request)

    assert connect(shaky).replay(ONE, counting := Counting()).reported == len(counting.scored) == 30
    assert times[1] - times[0] >= 0.3


def test_verdicts_that_the_server_could_not_take_are_sent_by_the_next_run(connect, site):
    counting = Counting()
    with pytest.raises(ServerError, match="has not answered"):
        connect(lambda asked: httpx.Response(503) if asked.content else site(asked)).replay(
            ONE, counting, patience=0.05
        )
    assert connect(site).replay(ONE, counting).reported == len(counting.scored) == 30


def test_a_preview_that_may_have_been_counted_is_not_sent_again(connect, site):
    posts = []
    with pytest.raises(ServerError):
        connect(lambda one: posts.append(1) or httpx.Response(504) if one.content else site(one)).preview(ONE, judge)
    assert posts == [1]


def test_progress_is_shown_when_asked_for_and_not_in_a_log_otherwise(connect, site, capsys):
    connect(site).replay(ONE, judge)
    assert capsys.readouterr().err == ""
    connect(site).replay(ONE, judge, progress=True)
    assert capsys.readouterr().err.endswith("#] 30/30\n")


def test_retry_after_is_read_as_seconds_or_as_a_date():
    read = [retry_after({"Retry-After": given}) for given in ("7", "0", "-1", "nan", "inf", "soon", formatdate(0))]
    assert read == [7, None, None, None, None, None, None]
    assert 50 < retry_after({"Retry-After": formatdate(time.time() + 60, usegmt=True)}) <= 60


def test_other_libraries_errors_are_understood():
    class RateLimitError(Exception):
        status_code, response = 429, httpx.Response(429, headers={"retry-after": "4"})

    wrapped = RuntimeError("Connection error.")
    wrapped.__cause__ = httpx.ConnectError("Refused.")
    from_urllib = urllib.error.HTTPError("http://model.invalid", 503, "Busy", {"Retry-After": "9"}, None)
    faults = [diagnose(error) for error in (RateLimitError(), wrapped, from_urllib, KeyError("bug"))]
    assert [(fault.kind, fault.retry_after) for fault in faults] == [
        (Kind.PASSING, 4),
        (Kind.PASSING, None),
        (Kind.PASSING, 9),
        (Kind.UNKNOWN, None),
    ]

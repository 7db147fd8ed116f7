import asyncio
import json
from dataclasses import replace

import pytest

from judgecert_client import Draft, FakeServer, Grant, Judgement, Request
from tests.client.support import REQUEST, THREE, Script, ending, honest, judge

SHORT = {"short": lambda response: "long" not in response.output or "Too long."}


def reflect(client, *drafts, judge=judge, **options):
    return client.reflect(THREE, REQUEST, Script(*drafts), judge, **options)


def test_a_pass_is_reported_too_with_all_that_is_known_of_it(client, server):
    known = {"context": ["hi"], "producer": "writer", "group": "chat-1", "tags": {"x": 1}, "trace_id": "trace-1"}
    stated = {"absence": False, "grounding": "retrieved", "url": "https://desk.example/1"}
    request, draft = Request("question", grounding="old", **known), Draft("good", **stated)
    result = client.reflect(THREE, request, Script(draft), judge, checks=SHORT)
    assert ending(result) == ("good", "passed", False, 1)
    [call] = server.calls
    expected = known | stated | {"input": "question", "output": "good", "mode": "live", "checks": {"short": True}}
    assert (call["id"], result.best.draft) == (result.best.call_id, draft)
    assert {name: call[name] for name in expected} == expected


def test_a_flagged_draft_goes_back_with_the_critique(client, server):
    script = Script("bad a", "good")
    assert ending(client.reflect(THREE, REQUEST, script, judge)) == ("good", "passed", False, 2)
    first, second = script.feedback
    assert (first, second.draft.output, second.failures, second.critique) == (
        None,
        "bad a",
        ("a",),
        "critique of bad a",
    )
    assert [call.get("retry_of") for call in server.calls] == [None, server.calls[0]["id"]]


def test_a_failed_check_goes_back_with_no_judge_call_and_no_grant(connect):
    server, script = FakeServer(THREE, granted=False), Script("long", "bad a")
    result = connect(server.handle).reflect(THREE, REQUEST, script, judge, checks=SHORT)
    assert ending(result) == ("bad a", "not_granted", True, 2)
    assert (script.feedback[1].failures, script.feedback[1].critique) == (("short",), "Too long.")
    assert [(call["output"], call.get("retry_of")) for call in server.calls] == [("bad a", None)]


def test_checks_have_a_cap_of_their_own(client, server):
    result = reflect(client, "long", "bad a", "long", "bad b", "good", checks=SHORT)
    assert ending(result) == ("good", "passed", False, 5)
    assert [call.get("retry_of") for call in server.calls] == [None, server.calls[0]["id"], server.calls[1]["id"]]
    result = reflect(client, "long", "bad a", "long", checks=SHORT, max_check_retries=1)
    assert ending(result) == ("bad a", "checks_exhausted", True, 3)


def test_a_check_fails_by_false_or_by_raising(client):
    checks = {"json": lambda response: bool(json.loads(response.output)), "never": lambda response: False}
    faults = reflect(client, "{", checks=checks, max_check_retries=0).best.failed_checks
    assert faults["json"].startswith("The check 'json' failed: Expecting")
    assert faults["never"] == "The check 'never' failed."


def test_the_same_failures_twice_running_stop_it(client):
    assert ending(reflect(client, "bad a", "worse a", "good")) == ("bad a", "repeated", True, 2)
    assert ending(reflect(client, "long 1", "long 2", "good", checks=SHORT)) == ("long 1", "repeated", True, 2)


def test_the_best_draft_is_delivered_and_not_the_last(client):
    assert ending(reflect(client, "bad a b", "bad c", "bad a b c")) == ("bad c", "retries_exhausted", True, 3)


def test_no_later_draft_beats_a_statement_that_data_is_missing(client, server):
    assert ending(reflect(client, honest("no data a"), "invented")) == ("no data a", "honest_absence", True, 2)
    assert [call["output"] for call in server.calls] == ["no data a"]
    assert reflect(client, honest("long no data"), "invented", checks=SHORT).output == "long no data"


def test_a_statement_of_absence_beats_an_earlier_invention_and_can_itself_be_improved(client):
    assert reflect(client, "invented a", honest("no data a b"), honest("no data a b")).output == "no data a b"
    assert ending(reflect(client, honest("no data b"), honest("no data"))) == ("no data", "passed", False, 2)


def test_the_hook_hears_only_of_what_is_unresolved_and_may_raise(client):
    heard = []
    reflect(client, "bad a", "good", on_unresolved=heard.append)
    assert [reflect(client, "bad a", "bad a", on_unresolved=heard.append)] == heard
    with pytest.raises(ZeroDivisionError):
        reflect(client, "bad a", "bad a", on_unresolved=lambda result: 1 / 0)


def test_when_sees_only_the_request_and_skips_the_judge_but_not_the_checks(client, server):
    seen = []
    result = reflect(client, "long", "bad a", checks=SHORT, when=lambda *args: seen.append(args))
    assert (ending(result), seen, server.calls) == (("bad a", "skipped", False, 2), [(REQUEST,)], [])


@pytest.mark.parametrize("broken", [lambda *_: 1 / 0, lambda *_: {"a": False}])
def test_a_judge_that_fails_is_reported_as_unscored(client, server, broken):
    result = reflect(client, "bad a", judge=broken)
    assert (ending(result), result.best.unscored) == (("bad a", "unscored", False, 1), ("a", "b", "c"))
    assert (server.calls[0]["scores"], server.calls[0]["model"]) == ({}, THREE.model)
    assert "Error" in server.calls[0]["error"]


def test_a_retry_that_could_not_be_scored_does_not_clear_the_flag(client):
    def tiring(cell, response):
        return judge(cell, response) if response.output == "bad a" else Judgement({}, cell.model)

    assert ending(reflect(client, "bad a", "unknown", judge=tiring)) == ("bad a", "unscored", True, 2)


@pytest.mark.parametrize("change", [{"model": "spare"}, {"prompt": "Another prompt."}])
def test_another_model_or_prompt_earns_no_retry(client, change):
    result = reflect(client, "bad a", judge=lambda *args: replace(judge(*args), **change))
    assert ending(result) == ("bad a", "identity_mismatch", True, 1)


def test_a_producer_that_fails_raises_only_when_there_is_nothing_to_deliver(client):
    assert ending(reflect(client, "bad a", OSError())) == ("bad a", "producer_failed", True, 1)
    with pytest.raises(OSError, match="first"):
        reflect(client, OSError("first"))


def test_the_grant_is_read_afresh_and_is_false_when_unknown(client, server):
    assert client.grant(THREE) == Grant(True, "active", "granted", 2)
    assert client.grant(replace(THREE, fingerprint="0" * 64)).reason == "identity_mismatch"
    server.down = True
    assert client.grant(THREE) == Grant(False, "unknown", "no_decision", 0)
    server.down = False
    server.revoke(THREE)
    assert client.grant(THREE) == Grant(False, "revoked", "revoked", 0)


def test_async_loops_run_side_by_side(server):
    async def run(count):
        everyone, held = asyncio.Barrier(count), []

        async def produce(request, feedback):
            await everyone.wait()
            return f"{request.input} a"

        async def async_judge(cell, response):
            return judge(cell, response)

        async def hold(result):
            held.append(result.output)

        async with server.async_client() as client, asyncio.timeout(60):
            loops = [client.reflect(THREE, Request(n), produce, async_judge, on_unresolved=hold) for n in range(count)]
            return [result.output for result in await asyncio.gather(*loops)], held

    outputs, held = asyncio.run(run(50))
    assert outputs == [f"{number} a" for number in range(50)]
    assert (sorted(held), len(server.calls)) == (sorted(outputs), 100)


def test_the_sync_client_names_the_async_one_when_given_a_coroutine(server):
    async def produce(request, feedback):
        return "good"

    with server.client() as client, pytest.raises(TypeError, match="AsyncClient"):
        client.reflect(THREE, REQUEST, produce, judge)

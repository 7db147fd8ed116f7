import asyncio
import contextvars
import random
import threading
from dataclasses import replace

import httpx
import pytest

from judgecert_client import Counts, Draft, FakeServer, Judgement
from tests.client.support import REQUEST, RETRY, Script, cell_asking, ending, honest, judge, replying

FACTS, TONE, BRIEF = cell_asking("facts", requires_confirmation=True), cell_asking("tone"), cell_asking("brief", 1)
CELLS = (FACTS, TONE)


def without_the_route(server):
    def handle(request):
        if request.url.path.endswith("/draft"):
            return httpx.Response(404, json={"code": "not_found", "detail": "There is no such route."})
        return server.handle(request)

    return handle


@pytest.fixture
def server():
    return FakeServer(FACTS, TONE, BRIEF)


@pytest.fixture(params=["present", "older"])
def client(connect, server, request):
    return connect(server.handle if request.param == "present" else without_the_route(server))


def naming(cell, response):
    return replace(judge(cell, response), critique=f"{cell.dimensions[0].name} of {response.output}")


def script(*drafts):
    return Script(*(Draft(draft, absence=False) if isinstance(draft, str) else draft for draft in drafts))


def reflect(client, *drafts, cells=CELLS, judge=naming):
    produce = drafts[0] if callable(drafts[0]) else script(*drafts)
    return client.reflect_all([(cell, judge) for cell in cells], REQUEST, produce)


def test_a_fix_for_one_cell_that_breaks_another_is_seen(client, server):
    assert ending(reflect(client, "tone", "facts", "good")) == ("good", "passed", False, 3)
    result = reflect(client, "1 tone", "2 facts", "3 tone")
    ids = [attempt.call_id for attempt in result.history]
    assert ending(result) == ("1 tone", "retries_exhausted", True, 3)
    chain = {(call["cell"], call["id"], call.get("retry_of")) for call in server.calls[6:]}
    assert chain == {(cell.name, *link) for cell in CELLS for link in zip(ids, [None, *ids], strict=False)}
    assert client.counts == Counts(sent=12)


def test_every_granted_critique_goes_back_and_no_other(client, server):
    server.revoke(BRIEF)
    result = reflect(client, produce := script("facts tone brief", "brief"), cells=(FACTS, BRIEF, TONE))
    assert produce.feedback[1].critique == "facts of facts tone brief\n\ntone of facts tone brief"
    assert produce.feedback[1].failures == ("facts", "tone")
    assert (ending(result), result.best.flagged) == (("brief", "not_granted", True, 2), ("brief",))
    assert [verdict.granted for verdict in result.best.verdicts.values()] == [True, False, True]


def test_the_lowest_granted_cap_holds(client, server):
    drafts, cells = ("tone", "facts", "good"), (*CELLS, BRIEF)
    assert ending(reflect(client, *drafts, cells=cells)) == ("tone", "retries_exhausted", True, 2)
    server.revoke(BRIEF)
    assert reflect(client, *drafts, cells=cells).output == "good"


def test_an_absence_on_one_cell_stops_the_retry_that_another_wants(client, server):
    assert ending(reflect(client, honest("facts tone"))) == ("facts tone", "honest_absence", True, 1)
    assert reflect(client, Draft("facts tone")).reason == "absence_unstated"
    assert ending(reflect(client, honest("tone"), honest("good"))) == ("good", "passed", False, 2)
    half_down = reflect(client, honest("tone"), judge=lambda cell, response: cell is TONE and judge(cell, response))
    assert half_down.reason == "honest_absence"
    server.revoke(FACTS)
    assert [reflect(client, honest(text)).reason for text in ("facts tone", "tone")] == ["honest_absence"] * 2


def test_a_judge_with_no_grant_changes_nothing_but_the_mark(server):
    scale = {"type": "number", "min": 0, "max": 1, "pass_at_least": 0.7}
    ungranted, rng = cell_asking("new", 1, scale=scale, requires_confirmation=True), random.Random(1)
    server, marks = FakeServer(*CELLS, ungranted), set()
    server.revoke(ungranted)

    def erratic(cell, response):
        return Judgement({"new": rng.choice([0.1, 0.6, 0.9, None])}, rng.choice([cell.model, "spare"]), "Secret.")

    with server.client() as client:
        for _ in range(40):
            texts = [" ".join([str(n), *rng.sample(["facts", "tone"], rng.choice([0, 1, 1, 2]))]) for n in range(3)]
            drafts, runs = [Draft(text, absence=rng.choice([True, None, *[False] * 6])) for text in texts], []
            for _ in range(3):
                produce = Script(*drafts)
                result = client.reflect_all([(ungranted, erratic), (FACTS, naming), (TONE, naming)], REQUEST, produce)
                runs.append((result.output, produce.feedback))
                assert result.unresolved == any(verdict.flagged for verdict in result.best.verdicts.values())
                marks.add((result.best.flagged, len(result.history) > 1))
            assert runs[0] == runs[1] == runs[2]
    assert {(("new",), True), ((), True)} <= marks


def test_a_judge_that_loses_its_grant_in_mid_loop_cannot_prefer_the_retry(client, server):
    def produce(request, feedback):
        if feedback:
            server.revoke(TONE)
        return Draft("good" if feedback else "tone", absence=False)

    assert ending(reflect(client, produce)) == ("tone", "not_granted", True, 2)


@pytest.mark.parametrize(("model", "delivered"), [(TONE.model, "good"), ("spare", "tone")])
def test_with_no_decision_a_retry_is_weighed_by_the_judges_that_were_granted(client, server, model, delivered):
    def then_down(cell, response):
        server.down = response.output == "good"
        return replace(judge(cell, response), model=model if server.down else cell.model)

    result = reflect(client, "tone", "good", judge=then_down)
    assert (result.output, result.reason, client.counts) == (delivered, "no_decision", Counts(sent=2, buffered=2))


def test_a_cell_that_the_server_refuses_stops_the_retry(client, server):
    result = reflect(client, "tone", cells=(TONE, cell_asking("unknown")))
    assert (ending(result), len(server.calls)) == (("tone", "no_decision", True, 1), 1)
    assert client.flush()
    assert client.counts == Counts(sent=1, rejected=1)


def test_a_draft_takes_one_request(connect, server):
    paths = []
    client = connect(lambda request: paths.append(request.url.path) or server.handle(request))
    reflect(client, "tone", "good")
    assert paths == ["/api/v1/reflections/draft"] * 2


@pytest.mark.parametrize(
    "change",
    [
        {"action": "deliver"},
        {"rejected": [{"detail": "No."}]},
        {"decisions": [RETRY | {"cell": TONE.name}]},
        {"decisions": [RETRY | {"cell": cell.name} for cell in CELLS[::-1]]},
        {"decisions": [RETRY | {"cell": FACTS.name}, None]},
    ],
)
def test_a_reply_that_does_not_fit_the_calls_means_deliver(connect, change):
    sound = {"action": "retry", "decisions": [RETRY | {"cell": cell.name} for cell in CELLS], "rejected": []}
    assert reflect(connect(replying(sound)), "tone", "good").output == "good"
    client = connect(replying(sound | change))
    assert (ending(reflect(client, "tone")), client.counts) == (("tone", "no_decision", True, 1), Counts(buffered=2))


def test_plain_judges_run_at_once_in_the_callers_context(connect, server):
    both, customer = threading.Barrier(2), contextvars.ContextVar("customer")
    customer.set("ours")

    def meeting(cell, response):
        both.wait(30)
        return customer.get() and judge(cell, response)

    assert reflect(connect(server.handle), "good", judge=meeting).reason == "passed"


def test_async_judges_run_at_once_and_are_cancelled_with_the_loop(server):
    async def run():
        all_three, cancelled = asyncio.Barrier(3), []

        async def hanging(cell, response):
            try:
                await all_three.wait()
                await asyncio.Event().wait()
            finally:
                cancelled.append(cell.name)

        async with server.async_client() as client, asyncio.timeout(30):
            loop = asyncio.create_task(client.reflect_all([(cell, hanging) for cell in CELLS], REQUEST, script("good")))
            await all_three.wait()
            loop.cancel()
            await asyncio.wait([loop])
        return sorted(cancelled)

    assert asyncio.run(run()) == [FACTS.name, TONE.name]


@pytest.mark.parametrize("cells", [(), (TONE, TONE), (TONE, replace(FACTS, name="facts/refunds/policy/chat"))])
def test_the_cells_must_differ_and_share_a_surface(server, cells):
    with server.client() as client, pytest.raises(ValueError, match="different cells of one surface"):
        reflect(client, OSError("The producer must not run."), cells=cells)

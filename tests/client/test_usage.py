import sys
import time
from dataclasses import replace
from decimal import Decimal

import pytest

from judgecert_client import Draft, FakeServer, Request, Response
from judgecert_client.usage import readable, trace_id
from judges.calls.schema import prepare
from tests.client.support import REQUEST, THREE, Script, cell_asking, judge

CELLS = [cell_asking("a"), cell_asking("b")]


def spending(cell, response):
    return replace(judge(cell, response), usage={"input_tokens": 10 + CELLS.index(cell), "seconds": 2.0})


def test_a_draft_that_a_check_sent_back_is_counted_with_the_next_and_each_judge_by_itself(connect):
    server = FakeServer(*CELLS)
    drafts = [Draft(text, usage={"cost": cost}) for text, cost in [("long", 1), ("bad a", 2), ("good", 4)]]
    checks = {"short": lambda response: response.output != "long"}
    connect(server.handle).reflect_all([(cell, spending) for cell in CELLS], REQUEST, Script(*drafts), checks=checks)
    stored = [prepare(call).metadata["usage"] for call in server.calls]
    assert [usage["producer"]["cost"] for usage in stored] == [3, 3, 4, 4]
    assert [usage["judge"] for usage in stored] == [{"input_tokens": n, "seconds": 2} for n in (10, 11, 10, 11)]


def test_the_loop_times_a_whole_stream_and_a_judge_that_raises(client, server):
    def produce(request, feedback):
        yield "good"
        time.sleep(0.02)

    client.reflect(THREE, REQUEST, produce, lambda *_: time.sleep(0.01) or 1 / 0)
    usage = server.calls[0]["usage"]
    assert usage["producer"]["seconds"] >= 0.02
    assert usage["judge"]["seconds"] >= 0.01


def test_figures_that_the_server_would_refuse_are_left_out_with_a_warning(caplog):
    assert readable({"cost": Decimal("0.5"), "input_tokens": 3.0, "seconds": None}) == {"cost": 0.5, "input_tokens": 3}
    assert not caplog.records
    bad = [{"prompt_tokens": 3}, *({"cost": one} for one in (-1, float("nan"), 10**400, "free", [])), 7]
    assert ([readable(one) for one in bad], len(caplog.records)) == ([{}] * len(bad), len(bad))


def test_a_judge_that_only_observes_reports_its_usage_too(client, server):
    response = Response(output="good")
    judgement = replace(judge(THREE, response), usage={"cost": 1})
    client.report(THREE, response, judgement, usage={"producer": {"cost": 2}}, trace_id="trace-1")
    client.report(THREE, response, judge(THREE, response))
    assert client.flush()
    assert [(call.get("usage"), call.get("trace_id")) for call in server.calls] == [
        ({"producer": {"cost": 2}, "judge": {"cost": 1}}, "trace-1"),
        (None, None),
    ]


def test_the_trace_is_the_requests_or_the_current_spans(client, server):
    trace = pytest.importorskip("opentelemetry.trace")
    with trace.use_span(trace.NonRecordingSpan(trace.SpanContext(0xABC, 1, is_remote=False))):
        for request in (REQUEST, Request("question", trace_id="own")):
            client.reflect(THREE, request, Script("good"), judge)
    client.reflect(THREE, REQUEST, Script("good"), judge)
    assert [call.get("trace_id") for call in server.calls] == [f"{0xABC:032x}", "own", None]


def test_opentelemetry_is_never_imported_for_it(monkeypatch):
    monkeypatch.delitem(sys.modules, "opentelemetry.trace", raising=False)
    assert (trace_id(None), "opentelemetry.trace" in sys.modules) == (None, False)

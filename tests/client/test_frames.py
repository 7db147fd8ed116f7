import json
from dataclasses import replace

import httpx
import pytest

from judgecert_client import ContractError, Preview, Replay, ServerError, Ungrounded
from tests.client.support import ONE, PREVIEW, Site, judge

ROWS = [{"position": n, "digest": f"d{n}", "input": n, "output": ["good", "bad ok"][n % 2]} for n in range(3)]


@pytest.fixture
def site(monkeypatch):
    monkeypatch.setattr("judgecert_client.scoring.backoff.FIRST_PAUSE", 0)
    return Site(ROWS)


def test_a_preview_sends_every_rows_scores_as_the_operator_and_reports_no_call(connect, site):
    def newer(cell, response):
        return replace(judge(cell, response), model="model-2", error="Unreadable." if response.input == 2 else None)

    assert connect(site).preview(ONE, newer, operator_token="ops") == Preview(**PREVIEW, reply=site.preview)
    scores = [{"ok": True}, {"ok": False}, {}]
    rows = [{"digest": f"d{n}", "scores": scores[n]} for n in range(3)]
    assert site.posted == [{"model": "model-2", "setup_digest": ONE.setup_digest, "scores": rows}]
    assert site.asked == {("judgecert.invalid", "GET", "frame", "ops"), ("judgecert.invalid", "POST", "preview", "ops")}


def test_a_preview_is_of_one_model(connect, site):
    with pytest.raises(ValueError, match="one model"):
        connect(site).preview(ONE, lambda cell, response: replace(judge(cell, response), model=response.output))
    assert site.posted == []


def test_a_malformed_preview_is_not_a_pass(connect, site):
    site.preview = PREVIEW | {"would_pass": "yes"}
    with pytest.raises(ServerError, match="not a preview"):
        connect(site).preview(ONE, judge)


def test_a_replay_waits_out_a_brief_failure_and_reports_an_ungrounded_row_as_unscored(connect, site):
    errors = [OSError(), OSError(), Ungrounded("None.")]

    def shaky(cell, response):
        if errors:
            raise errors.pop(0)
        return judge(cell, response)

    assert connect(site).replay(ONE, shaky) == Replay(reported=3, unscored=1, rejected=(), warnings=())
    calls = site.posted[0]["calls"]
    assert [(call["mode"], call["scores"]) for call in calls] == [
        ("replay", s) for s in ({}, {"ok": False}, {"ok": True})
    ]


def test_a_judge_that_stays_down_is_raised_and_not_recorded(connect, site):
    with pytest.raises(ZeroDivisionError):
        connect(site).replay(ONE, lambda *_: 1 / 0)
    assert site.posted == []


def test_a_replay_needs_the_contract_applied_and_a_frame(connect, site):
    with pytest.raises(ContractError, match="Apply this contract first"):
        connect(site).replay(replace(ONE, fingerprint="0" * 64), judge)
    site.rows = []
    with pytest.raises(ServerError, match="has no frame"):
        connect(site).replay(ONE, judge)


def test_a_page_that_comes_round_again_ends_the_reading(connect):
    client = connect(lambda request: httpx.Response(200, json={"results": ROWS, "next": "/frame?cursor=1"}))
    with pytest.raises(ServerError, match="next page"):
        client.preview(ONE, judge)


def test_a_preview_works_on_a_server_that_does_not_ask_for_the_setup(connect, site):
    def older(request):
        unknown = json.loads(request.content or "{}").keys() - {"model", "scores"}
        refusal = {"detail": "\n".join(f"{name}: unknown key." for name in unknown)}
        return httpx.Response(400, json=refusal) if unknown else site(request)

    assert connect(older).preview(ONE, lambda *asked: replace(judge(*asked), prompt="My own.")).would_pass

from dataclasses import replace

import pytest

from judgecert_client import Draft, Judgement, PolicyError, Request, RunLog
from judgecert_client.policy.runs import run_of
from tests.client.policy.support import skipping_the_confident
from tests.client.support import REQUEST, THREE, Script, judge


@pytest.fixture
def log(tmp_path):
    return RunLog(tmp_path / "runs.jsonl")


@pytest.fixture
def reflect(server):
    with server.client() as client:
        yield lambda *drafts, request=REQUEST, judge=judge, **options: client.reflect(
            THREE, request, Script(*drafts), judge, **options
        )


def test_a_run_holds_the_first_judged_drafts_signals_and_what_judging_did(log, reflect):
    def priced(cell, response):
        return replace(judge(cell, response), usage={"cost": 0.25})

    request = Request("secret", grounding="secret", group="secret", producer="bot", tags={"lang": "de", "turn": 3})
    drafts = "", Draft("secret a", confidence=0.5, absence=False, usage={"cost": 8}), Draft("good", usage={"cost": 1})
    result = reflect(*drafts, request=request, judge=priced, checks={"filled": lambda one: bool(one.output)})
    assert log.add(request, result)
    assert log.add(request, result, valid=lambda attempt: attempt.draft.output != "good")
    by_judges, by_people = log
    stated = {"length": 8, "confidence": 0.5, "absence": "false", "failed_checks": "filled", "producer": "bot"}
    assert by_judges.signals == stated | {"tags.lang": "de", "tags.turn": 3}
    assert (by_judges.gain, by_judges.judge_calls, by_judges.cost) == (1, 2, 1.5)
    assert (by_people.gain, by_people.group) == (-1, by_judges.group)
    assert "secret" not in log.path.read_text()


def test_marking_a_draft_that_cannot_be_retried_is_a_gain_too(reflect, server):
    server.revoke(THREE)
    run = run_of(REQUEST, reflect("bad a"))
    assert (run.valid, run.marked, run.gain, run.cost) == (False, True, 1, None)


def test_only_a_fair_sample_is_logged(log, reflect):
    policy, irreversible = skipping_the_confident(0.5, 0.5, 0.05), replace(REQUEST, irreversible=True)
    results = [reflect(Draft("good", confidence=confidence), policy=policy) for confidence in (0.9, 0.1, 0.1)]
    assert [log.add(REQUEST, result) for result in results] == [False, False, True]
    assert not log.add(irreversible, reflect("good", request=irreversible))
    assert not log.add(REQUEST, reflect("good", judge=lambda cell, _: Judgement({}, cell.model, error="Down.")))
    assert len(list(log)) == 1


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        (', "cost": null}', "", "Expecting"),
        ('"marked": false, ', "", "marked"),
        ('"valid": true', '"valid": "no"', "must be true or false"),
        ("4.0", "[4]", "a signal must be"),
        ('"judge_calls": 1', '"judge_calls": 0', "judge_calls"),
    ],
)
def test_a_damaged_line_is_named(log, reflect, old, new, said):
    log.add(REQUEST, reflect("good"))
    line = log.path.read_text()
    log.path.write_text(f"{line}\n{line.replace(old, new)}")
    with pytest.raises(PolicyError, match=rf"Line 3 of .*runs.jsonl is not a run: .*{said}"):
        list(log)

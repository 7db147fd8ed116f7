"""Scores and spans, in any order and number, become the same calls."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection, transaction

from core.accounts.tokens import create_token
from telemetry import intake
from telemetry.models import Score, Text
from tests.support.api import Api
from tests.support.contracts import CELL, GRADE, MODEL, OK, TONE, call, contract
from tests.telemetry.support import (
    MARKS,
    Exporter,
    bare_span,
    call_id,
    counts,
    ids,
    outputs,
    pairs,
    said,
    score,
    span,
    stored,
)

WHY = "gen_ai.evaluation.explanation"
RESPONSE = "gen_ai.response.id"
UNPLACED = {"judgecert.model": MODEL, "judgecert.mode": "live"}


def test_a_span_and_its_score_make_the_call_that_a_client_would_report(api, export):
    more = {"judgecert.grounding": "the policy", "judgecert.tags.app.lang": "de", "gen_ai.usage.input_tokens": 9}
    assert export.spans(span(1, more | {"gen_ai.conversation.id": "chat-7"})) == {}
    assert export.logs(score(1, 0.0, {WHY: "Wrong date.", "judgecert.usage.judge.cost": 0.5})) == {}
    api.report([call(1, output="reply 1")])
    ours, theirs = stored()
    assert (ours.response, ours.use, theirs.use) == (theirs.response, "evidence", "repeat")
    assert (ours.given_id, ours.model, ours.group, ours.backfill) == (call_id(1), MODEL, "chat-7", False)
    assert (ours.scores, ours.judge_text) == ({"ok": False}, {"critique": "Wrong date."})
    assert ours.metadata == {
        "producer": "producer-1",
        "tags": {"app.lang": "de"},
        "trace_id": ids(1)["traceId"],
        "usage": {"producer": {"input_tokens": 9, "seconds": 2.0}, "judge": {"cost": 0.5}},
    }


def test_parts_in_any_order_and_each_sent_twice_make_one_call(api, export):
    api.apply(dimensions=[OK, GRADE])
    parts = [("traces", span(1)), ("logs", score(1, 0, {WHY: "No."})), ("logs", score(1, 4, name="Grade"))]
    digests = set()
    for order in itertools.permutations(parts):
        with transaction.atomic():
            assert not any(export.send(signal, [part], MARKS) for signal, part in [order[0], *order, *order[1:]])
            [made] = stored()
            assert (made.scores, counts()) == ({"ok": False, "grade": 4}, {"recorded": 2})
            assert made.judge_text["critique"] == "ok: No."
            digests.add(made.content_digest)
            transaction.set_rollback(True)
    assert len(digests) == 1


@pytest.mark.parametrize("span_first", [True, False])
def test_a_score_emitted_again_adds_nothing_and_a_changed_one_is_counted(export, span_first):
    export.spans(*[span(1)] * span_first)
    replies = [export.logs(score(1, value)) for value in (0.0, 0.0, 1.0)] + [export.spans(span(1))]
    assert ([made.scores for made in stored()], counts()) == ([{"ok": False}], {"recorded": 1, "conflict": 1})
    assert "already had another score" in replies[2 if span_first else 3]["errorMessage"]


def test_an_id_that_is_given_to_two_responses_does_not_pass_for_a_duplicate(export):
    export.spans(*(span(n, {"judgecert.id": "same"}) for n in (1, 2, 3)))
    assert export.logs(score(1), score(2))["rejectedLogRecords"] == "1"
    assert "with another response" in export.logs(score(3))["errorMessage"]
    assert counts() == {"recorded": 1, "refused": 2}


def test_a_field_is_read_from_the_event_else_its_span_else_the_resource(export):
    export.logs(score(1), score(2), score(3, 1, {"judgecert.mode": "replay"}))
    export.spans(span(1), *(span(n, {"judgecert.mode": "test"}) for n in (2, 3)), resource={})
    assert [made.mode for made in stored()] == ["live", "test", "replay"]


def test_the_judges_model_is_never_assumed(export):
    resource = {"judgecert.cell": CELL, "judgecert.mode": "live"}
    export.spans(span(1, {"gen_ai.request.model": MODEL}), resource=resource)
    reply = export.logs(score(1, 1, {"gen_ai.request.model": MODEL}), resource=resource)
    assert (reply["rejectedLogRecords"], "Set judgecert.model" in reply["errorMessage"]) == ("1", True)
    assert (stored(), counts()) == ([], {"no_model": 1})


def test_a_misspelt_attribute_is_refused_by_name(export):
    export.spans(span(1, {"judgecert.fingerprnt": "a" * 64}))
    assert "Did you mean 'fingerprint'?" in export.logs(score(1))["errorMessage"]


def test_another_models_score_revokes_the_grant_as_any_call_does(clock, api):
    api.to_grant()
    export = Exporter(api, clock)
    export.spans(span(1))
    reply = export.logs(score(1, 1, {"judgecert.model": "model-2"}))
    assert ("rejectedLogRecords" in reply, "revoked the cell's grant" in reply["errorMessage"]) == (False, True)
    assert api.grant()["status"] == "revoked"


@pytest.mark.parametrize(
    ("claim", "name", "status"),
    [
        ({"judgecert.model": "model-2"}, "ok", "revoked"),
        ({"judgecert.fingerprint": "0" * 64}, "ok", "revoked"),
        ({"judgecert.model": "model-2", "judgecert.mode": "test"}, "ok", "active"),
        ({"judgecert.model": "model-2"}, "another evaluator", "active"),
        ({}, "ok", "active"),
    ],
)
def test_another_judges_score_revokes_even_if_its_text_never_comes(clock, api, claim, name, status):
    api.to_grant()
    export = Exporter(api, clock)
    export.logs(score(1, 1, claim, name=name))
    export.wait()
    assert api.grant()["status"] == status


def test_two_judges_share_a_span_and_keep_their_own_scores(api, export):
    api.apply(contract(judge="other", model="model-2", dimensions=[OK]))
    other = {"judgecert.cell": CELL.replace("critic", "other"), "judgecert.model": "model-2"}
    export.spans(span(1))
    export.logs(score(1, 1))
    export.logs(score(1, 0, other))
    assert [(made.model, made.use, made.scores["ok"]) for made in stored()] == [
        (MODEL, "evidence", True),
        ("model-2", "evidence", False),
    ]


def test_each_scale_reads_the_number_or_the_label(api, export):
    api.apply(dimensions=[OK, GRADE, TONE])
    label = "gen_ai.evaluation.score.label"
    export.spans(span(1))
    export.logs(
        *(score(1, value, {label: "fail"}, name=name) for name, value in [("ok", 0.0), ("grade", 2.5), ("tone", 0.0)])
    )
    assert stored()[0].scores == {"ok": False, "grade": 2.5, "tone": "fail"}


def test_one_evaluators_error_hides_no_others_flag(api, export):
    api.apply(dimensions=[OK, GRADE])
    failed = {"error.type": "timeout"}
    export.spans(span(1), span(2))
    export.logs(
        score(1, 0), score(1, 5, failed, name="grade"), *(score(2, None, failed, name=n) for n in ("ok", "grade"))
    )
    assert [(made.scores, made.errored) for made in stored()] == [({"ok": False}, False), ({}, True)]


def test_a_response_id_finds_the_span_when_the_event_was_emitted_elsewhere(export):
    export.logs(score(None, 1, {RESPONSE: "r1"}), score(9, 1, {RESPONSE: "r2"}))
    export.spans(span(9, {RESPONSE: "the judge's own"}))
    export.spans(span(1, {RESPONSE: "r1"}), span(2, {RESPONSE: "r2"}), resource={})
    assert outputs() == ["reply 1", "reply 2"]


def test_a_response_id_that_two_responses_share_is_not_guessed_at(export):
    export.spans(span(1, {RESPONSE: "r"}), span(2, {RESPONSE: "r"}))
    export.logs(score(None, 1, {RESPONSE: "r"}), score(2, 1, {RESPONSE: "r"}))
    export.wait()
    assert (outputs(), counts()) == (["reply 2"], {"recorded": 1, "no_span": 1})


def test_content_sent_as_an_event_waits_for_its_spans_attributes(export):
    export.logs(ids(1) | {"attributes": pairs(said(1))}, score(1))
    assert stored() == []
    export.spans(bare_span(1, {"judgecert.retry_of": "first"}))
    assert [(made.response.parts["output"], made.use) for made in stored()] == [("reply 1", "retry")]


def test_an_event_that_holds_the_response_needs_no_span(export):
    export.logs(score(None, 1, {RESPONSE: "r", "judgecert.output": "Yes."}))
    export.logs(score(None, 1, {"judgecert.id": "ticket-7", "judgecert.output": "No."}))
    assert outputs() == ["Yes.", "No."]


def test_an_event_that_holds_the_response_still_waits_for_the_marks_of_a_sender_of_spans(export):
    export.spans(span(9))
    export.logs(*(score(n, 1, {"judgecert.output": f"Reply {n}."}) for n in (1, 2, 3)))
    export.spans(bare_span(1, {"judgecert.picked": True}), bare_span(2, {"judgecert.retry_of": "first"}))
    export.wait()
    assert [made.use for made in stored()] == ["picked", "retry", "evidence"]


def test_a_picked_mark_is_never_ignored_wherever_it_stands(export):
    picked = {"judgecert.picked": True}
    export.spans(span(1, picked), span(2), span(3), span(4))
    export.logs(score(1), score(2, 1, picked))
    export.logs(score(3), resource=MARKS | picked)
    export.logs(score(4), resource=MARKS | {"judgecert.picked": "true"})
    assert [made.use for made in stored()] == ["picked"] * 4


def test_two_responses_under_one_span_are_not_taken_for_one(export):
    reply = export.logs(*(score(1, 1, {"judgecert.output": text}) for text in ("Yes.", "No.")))
    assert (reply["rejectedLogRecords"], counts()) == ("1", {"recorded": 1, "refused": 1})


def annotation(prefix="annotations.0.annotation", **fields):
    return {f"{prefix}.{name}": given for name, given in ({"name": "ok", "score": 0} | fields).items()}


def test_open_inference_results_judge_their_own_span_the_linked_one_or_the_root(export):
    evaluator = {"openinference.span.kind": "EVALUATOR", "output.value": "the verdict"}
    export.spans(
        bare_span(1, {"output.value": "one"} | annotation(metadata=json.dumps(MARKS)), links=[ids(7)]),
        bare_span(12, evaluator | MARKS | annotation("evaluations.0.evaluation"), links=[ids(2)]),
        bare_span(13, MARKS | annotation("trace.evaluations.0.evaluation"), links=[ids(4, trace=3)]),
        bare_span(15, evaluator | MARKS, links=[ids(5)], events=[{"attributes": score(5)["attributes"]}]),
        resource={},
    )
    export.spans(
        *(bare_span(n, {"output.value": text}) for n, text in [(2, "two"), (3, "root"), (5, "five")]), resource={}
    )
    assert outputs() == ["one", "two", "root", "five"]


def test_an_evaluators_parent_is_not_taken_for_what_it_judged(export):
    carrier = {"openinference.span.kind": "EVALUATOR", "output.value": "the verdict"} | annotation()
    reply = export.spans(span(1), bare_span(2, carrier, **ids(2, trace=1), parentSpanId=ids(1)["spanId"]))
    assert (reply["rejectedSpans"], stored(), counts()) == ("1", [], {"no_subject": 1})


@pytest.mark.parametrize("kind", ["HUMAN", "human", "CODE"])
def test_what_a_person_or_code_wrote_is_not_the_judges_call(export, kind):
    assert export.spans(span(1, annotation(annotator_kind=kind, explanation="private"))) == {}
    assert (stored(), counts(), Score.objects.get().body) == ([], {"not_the_judge": 1}, {})


def test_the_contract_maps_a_service_and_its_names(api, export):
    api.apply(telemetry={"services": ["desk"], "evaluations": {"Correctness": "ok"}})
    export.spans(span(1), resource={"service.name": "desk"})
    export.logs(score(1, 0, name="correctness"), score(1, name="Latency"), resource=UNPLACED | {"service.name": "desk"})
    assert ([made.scores for made in stored()], counts()) == ([{"ok": False}], {"recorded": 1, "no_cell": 1})


def test_unrelated_spans_are_not_kept(export):
    export.spans(bare_span(1, {"http.route": "/"}))
    assert export.spans(span(2), span(3, annotation(explanation="private")), resource={"service.name": "other"}) == {}
    assert (Text.objects.count(), [one.body for one in Score.objects.all()]) == (0, [{}])


def test_a_token_reaches_no_other_surface_with_a_score_or_a_text(api, export):
    export.logs(score(1))
    api.tokens["bot"] = create_token(api.user("bot"), actor="test", surfaces=["elsewhere"])
    assert export.spans(span(2))["rejectedSpans"] == "1"
    export.spans(span(1), resource={})
    assert "limited to elsewhere" in export.logs(score(1, 0, {"judgecert.output": "Yes."}))["errorMessage"]
    assert (stored(), Text.objects.count(), counts()) == ([], 0, {"wrong_cell": 1})

    api.tokens["bot"] = create_token(api.user("bot"), actor="test", surfaces=["reply"])
    export.spans(span(1))
    assert outputs() == ["reply 1"]


def test_a_bad_record_is_rejected_alone_and_counted_once(export, monkeypatch):
    monkeypatch.setattr(intake, "CHUNK", 2)
    export.spans(span(1), span(2), span(3))
    records = [score(1), score(2, 1, {"judgecert.cell": CELL + "s"}), score(3, name="okk"), score(3)]
    for _ in range(2):
        reply = export.logs(*records)
        assert (reply["rejectedLogRecords"], f"Did you mean {CELL!r}" in reply["errorMessage"]) == ("2", True)
    assert counts() == {"recorded": 2, "wrong_cell": 1, "no_dimension": 1}


@pytest.mark.parametrize("odd", ["\0", "x" * 300, ["a"], {"a": 1}, 1e300, True], ids=lambda odd: ascii(odd)[:9])
def test_no_odd_value_fails_a_request_or_goes_uncounted(export, odd):
    keys = [
        f"judgecert.{name}" for name in ("cell", "id", "model", "mode", "scores", "at", "tags", "usage.judge", "\0")
    ]
    keys += [RESPONSE, WHY, "error.type", "gen_ai.evaluation.name", "gen_ai.evaluation.score.label"]
    export.spans(*(span(n + 1, {"judgecert.tags.a": "b", "session.id": odd}) for n in range(len(keys))))
    export.logs(*(score(n + 1, 1, {key: odd}) for n, key in enumerate(keys)), resource=MARKS | {"service.name": odd})
    export.wait()
    assert sum(counts().values()) == len(keys)


@pytest.mark.services
@pytest.mark.django_db(transaction=True)
def test_a_span_and_its_score_that_arrive_at_once_find_each_other():
    export = Exporter(api := Api(), None)
    api.apply()
    api.token("bot")

    def send(signal, make):
        for number in range(1, 16):
            export.send(signal, [make(number)], MARKS)
        connection.close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(send, ["traces", "logs"], [span, score]))
    assert len(stored()) == 15

from datetime import timedelta

from django.utils import timezone

from judgecert.audit.erasure import Order, erase_older
from telemetry.models import Score, Text
from tests.support.contracts import CELL
from tests.telemetry.support import call_id, counts, ids, said, score, span

QUOTING = {"gen_ai.evaluation.explanation": "It says: reply 1"}


def held():
    return str([part.body for rows in (Score, Text) for part in rows.objects.all()])


def test_erasing_a_call_reaches_its_trace_and_copies_of_its_response(export, cli):
    judges_own = span(5, {"judgecert.input": "Judge this: reply 1"}, **ids(5, trace=1))
    export.spans(span(1), judges_own, span(2, said(1)), span(3))
    export.logs(score(1, 0, QUOTING))
    erase = ["erase", "--cell", CELL, "--call", call_id(1), "--force", "--as", "ops"]
    assert "Would erase 3 spans and scores" in cli(*erase, "--dry-run")[1]
    assert "reply 1" in held()
    assert cli(*erase)[0] == 0
    assert ("reply 1" in held(), "reply 3" in held()) == (False, True)


def test_a_score_that_is_no_call_yet_is_erased_by_its_trace_and_counted(export, cli):
    export.logs(score(1, 0, QUOTING))
    assert cli("erase", "--cell", CELL, "--call", ids(1)["traceId"], "--as", "ops")[0] == 0
    assert ("reply 1" in held(), counts()) == (False, {"erased": 1})


def test_erasing_by_age_spares_newer_parts(export):
    export.spans(span(1))
    export.wait(timedelta(hours=2))
    export.spans(span(2))
    assert erase_older(timezone.now() - timedelta(hours=1), Order(actor="ops")).parts == 1
    assert ("reply 1" in held(), "reply 2" in held()) == (False, True)

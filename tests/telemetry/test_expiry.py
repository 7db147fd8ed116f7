from datetime import timedelta

from core import jobs, limits
from telemetry import counting
from telemetry.expiry import EXPIRE, HELD
from telemetry.models import Score, ScoreCount, Text
from tests.support.contracts import GRADE, OK
from tests.telemetry.support import bare_span, counts, outputs, score, span, stored


def test_a_score_without_text_waits_and_is_then_counted_by_its_cause(export):
    export.spans(bare_span(2, {"gen_ai.request.model": "producer-1"}))
    export.logs(score(1), score(2), score(3))
    export.wait(timedelta(minutes=25))
    export.spans(span(3))
    assert counts() == {"recorded": 1}
    export.wait(timedelta(minutes=5))
    assert counts() == {"recorded": 1, "no_span": 1, "no_text": 1}


def test_a_call_that_lacks_a_dimension_is_recorded_in_time_with_it_unscored(api, export):
    api.apply(dimensions=[OK, GRADE])
    export.spans(span(1))
    export.logs(score(1, 0))
    export.wait()
    assert [(made.scores, made.backfill) for made in stored()] == [({"ok": False}, False)]
    assert export.logs(score(1, 4, name="grade"))["rejectedLogRecords"] == "1"
    assert counts() == {"recorded": 1, "late": 1}


def test_a_lost_score_can_be_sent_again_with_its_span(export):
    export.logs(lost := score(1))
    export.wait()
    export.spans(span(1))
    export.logs(lost)
    assert outputs() == ["reply 1"]


def test_a_text_waits_a_day_and_takes_no_waiting_score_with_it(api, export):
    api.apply(dimensions=[OK, GRADE])
    export.spans(span(1))
    export.wait(HELD - timedelta(minutes=5))
    export.logs(score(1))
    export.wait(timedelta(minutes=5))
    assert (outputs(), Text.objects.count()) == (["reply 1"], 0)
    export.wait(HELD)
    assert (Score.objects.count(), jobs.pending(EXPIRE).count()) == (0, 0)


def test_past_the_limit_a_senders_oldest_parts_expire_and_are_counted(api, export, monkeypatch):
    monkeypatch.setattr(limits, "TELEMETRY_HELD_BYTES", 4 * 1024)
    export.spans(span(99))
    Text.objects.update(sender="another")
    export.logs(*map(score, range(1, 11)))
    export.spans(*map(span, range(21, 31)))
    assert (Score.objects.count(), Text.objects.count(), counts()) == (4, 5, {"no_span": 6})


def test_scores_without_a_cell_are_counted_in_few_rows_and_not_for_ever(export, monkeypatch):
    monkeypatch.setattr(counting, "MOST_STRAYS", 3)
    export.logs(*(score(n, name=f"name-{n}") for n in range(1, 11)), resource={})
    export.wait()
    assert (counts(), ScoreCount.objects.count()) == ({"no_cell": 10}, 4)
    export.wait(timedelta(days=31))
    assert counts() == {}

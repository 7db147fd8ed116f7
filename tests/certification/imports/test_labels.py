import pytest

from certification.models import Label
from core import limits
from core.errors import Refusal
from tests.judges.importers.support import SAMPLES, bring_in
from tests.support.contracts import call

TRUTH = "id,ok\n" + "".join(f"call-{n},{'fail' if n % 2 else 'pass'}\n" for n in range(120))


def labels():
    return list(Label.objects.order_by("id").values_list("value", flat=True))


def test_labels_are_words_or_scores_on_the_dimensions_scale(reported, label):
    result = label("ID;OK;Grade\ncall-0; PASS ;2,5\ncall-1;nein;Invented\ncall-2;unsure;N/A\ncall-3;;\n")
    assert labels() == ["pass", "fail", "fail", "invented", "unsure"]
    assert result.summary == "5 new labels, 0 duplicates, 0 rows refused"


def test_bad_rows_are_refused_by_line_and_the_rest_kept(reported, label):
    assert label("id,ok\nnobody,pass\ncall-0,meh\ncall-1,fail\n").refused.lines() == [
        "line 2: The id 'nobody' is no call of this cell.",
        "line 3: 'meh' is not pass, fail, invented or unsure, nor on the scale of 'ok'. "
        "If people used another, give --scale and --pass.",
    ]
    assert labels() == ["fail"]


def test_an_id_that_no_database_could_hold_is_refused(reported, label):
    assert label('{"id": "a\\u0000", "ok": true}\n{"id": "\\ud800", "ok": true}\n').refused.total == 2


def test_a_second_run_adds_nothing(reported, label):
    label("id,ok\ncall-0,pass\n")
    assert label("id,ok\ncall-0,pass\n").summary == "0 new labels, 1 duplicate, 0 rows refused"


def test_without_ids_a_row_is_matched_by_its_response(reported, label):
    rows = "question 1,bad reply 1,the policy,fail\nquestion 1,another,the policy,pass\n"
    result = label("input,output,grounding,ok\n" + rows)
    assert (labels(), result.refused.lines()) == (["fail"], ["line 3: No call of this cell has the row's response."])


def test_a_judges_own_column_is_not_taken_for_labels(reported, label):
    content = "id,ok,human\ncall-0,yes,fail\n"
    with pytest.raises(Refusal, match="may be the judge's own score"):
        label(content)
    label(content, maps={"labels.ok": "human"})
    assert labels() == ["fail"]


def test_a_tools_human_annotations_are_labels_only_when_mapped(api, label):
    api.apply(model="grader")
    bring_in(SAMPLES / "mlflow.jsonl", model=None, maps={"scores.ok": "scores.supported"})
    content = (SAMPLES / "mlflow.jsonl").read_text()
    with pytest.raises(Refusal, match="is a grader's score"):
        label(content, maps={"labels.ok": "scores.supported"})
    label(content, maps={"labels.ok": "human.supported"})
    assert labels() == ["pass"]


def test_only_a_reviewer_can_have_labels(reported, label):
    with pytest.raises(Refusal, match="reviewer"):
        label(TRUTH, reviewer="bot")


def test_before_a_frame_labels_are_provisional(api, label):
    api.apply()
    api.report([call(n, flagged=n == 1) for n in range(120)])
    assert label(TRUTH).counting.startswith("0 of the 120 labelled responses count yet")
    catch = api.status()["provisional"]["ok"]["catch"]
    assert (catch["k"], catch["n"]) == (1, 60)


def test_a_dry_run_stores_nothing_and_counts_as_the_real_one_will(api, label, monkeypatch):
    api.to_review()
    monkeypatch.setattr(limits, "BATCH_CALLS", 50)
    rehearsal = label(TRUTH, attested=True, dry_run=True)
    assert labels() == []
    real = label(TRUTH, attested=True)
    assert (rehearsal.summary, rehearsal.counting) == (real.summary, real.counting)
    assert (real.framed, real.counted) == (120, api.status()["labels_counted"])
    assert real.counted >= 50

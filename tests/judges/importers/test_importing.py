import json

import pytest

from core import limits
from core.errors import Refusal
from judges.importers import importing
from judges.importers.columns import parse_maps
from judges.importers.tables import Table
from tests.judges.importers.support import bring_in, stored
from tests.support.contracts import GRADE, OK, TONE, call

MANY = "id,output,ok\n" + "".join(f"c{n},reply {n},yes\n" for n in range(10))


@pytest.fixture(autouse=True)
def _cell(api):
    api.apply()


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_CALLS", 4)


def test_it_counts_new_duplicate_unscored_and_refused_rows(saved):
    result = bring_in(saved("id,output,ok\na,one,yes\na,one,yes\nb,two,maybe\n,four,no\na,other,no\nd,three,no\n"))
    assert result.summary == "3 new, 1 duplicate, 1 unscored, 2 refused"
    no_id, conflict = result.refused.lines()
    assert no_id == "line 5: id: is required"
    assert conflict == "line 6: The call 'a' was already reported with other content."


def test_a_saved_table_makes_the_same_call_as_the_route(api, saved):
    api.apply(dimensions=[OK, GRADE, TONE])
    extra = {"at": "2026-03-24T00:00:00Z", "absence": True, "tags": {"lang": "de"}, "checks": {"json": False}}
    api.report([call(0, scores={"ok": True, "grade": 2.5, "tone": "pass"}, **extra)])
    header = "ID; Input ;Output;Grounding;OK;Grade;Tone;Critique;At;Absence;tags.lang;checks.json;Retry Of\n"
    row = "call-0;question 0;good reply 0;the policy;WAHR;2,5;PASS;critique 0;24.03.2026;ja;de;nein;\n"
    assert bring_in(saved(header + row)).summary == "0 new, 1 duplicate, 0 unscored, 0 refused"


def test_a_file_of_the_routes_calls_needs_no_options(saved):
    assert bring_in(saved(json.dumps({"calls": [call(0), call(1)]})), model=None, mode=None).new == 2
    assert [one.scores for one in stored()] == [{"ok": True}, {"ok": False}]


@pytest.mark.parametrize("content", [MANY, MANY.replace("id,", "name,")], ids=["with ids", "without"])
def test_a_second_run_adds_nothing(saved, content):
    assert bring_in(saved(content)).new == 10
    assert bring_in(saved(content)).summary == "0 new, 10 duplicates, 0 unscored, 0 refused"


def test_a_run_after_an_interruption_adds_only_the_rest(saved, small_batches, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(importing, "_add", interrupt)
        with pytest.raises(KeyboardInterrupt):
            bring_in(saved(MANY))
    assert bring_in(saved(MANY)).summary == "6 new, 4 duplicates, 0 unscored, 0 refused"


def test_a_fault_midway_says_what_was_kept(saved, small_batches):
    content = "id,output,ok,at\n" + "".join(f"c{n},r{n},yes,2026-01-01\n" for n in range(5)) + "z,r,no,03/04/2026\n"
    with pytest.raises(Refusal, match=r"Line 7: .*--dates dmy.* The 4 calls before it are kept"):
        bring_in(saved(content))
    assert bring_in(saved(content), dates="dmy").summary == "2 new, 4 duplicates, 0 unscored, 0 refused"


def test_a_dry_run_stores_nothing_and_counts_as_the_real_one_will(saved, small_batches):
    path = saved(MANY + "c0,reply 0,yes\nc1,other,no\n")
    rehearsal = bring_in(path, dry_run=True).summary
    assert not stored()
    assert rehearsal == bring_in(path).summary == "10 new, 1 duplicate, 0 unscored, 1 refused"


def test_long_responses_go_in_smaller_batches(saved, monkeypatch):
    sizes, read_calls = [], importing.read_calls
    monkeypatch.setattr(importing, "BATCH_CHARACTERS", 20)
    monkeypatch.setattr(importing, "read_calls", lambda calls, **_: sizes.append(len(calls)) or read_calls(calls))
    bring_in(saved(MANY))
    assert sizes == [3, 3, 3, 1]


def test_all_refusals_are_counted_and_the_first_listed(saved, monkeypatch):
    monkeypatch.setattr(importing, "MOST_LISTED", 2)
    assert bring_in(saved("id,output,ok\n" + ",hello,yes\n" * 5)).refused.lines()[2:] == ["… and 3 more"]


def test_a_mostly_unscored_column_is_called_out_with_its_values(saved):
    (warning,) = bring_in(saved("id,output,ok\na,1,good\nb,2,bad\nc,3,yes\n")).warnings
    assert "'ok' is unscored in 2 rows, with values such as 'bad' or 'good'" in warning


def test_a_score_off_the_scale_is_unscored_and_never_clamped(api, saved):
    api.apply(dimensions=[GRADE])
    grades = ["1", "5", "6", "NaN", '"NaN"', "null"]
    bring_in(saved("".join(f'{{"output": "r{n}", "grade": {grade}}}\n' for n, grade in enumerate(grades))))
    assert [one.scores.get("grade") for one in stored()] == [1, 5, None, None, None, None]


def test_a_zero_beside_an_error_is_unscored_and_a_spelt_out_blank_is_no_error(saved):
    bring_in(saved("output,ok,error,retry_of,group\na,0,timeout,,\nb,0,False,NULL,N/A\nc,1,None,nan,\n"))
    assert [one.scores for one in stored()] == [{}, {"ok": False}, {"ok": True}]
    assert {(one.use, one.group) for one in stored()} == {("evidence", "")}


def test_a_map_wins_over_a_column_that_maps_itself(saved):
    row = {"reply": {"text": "hello"}, "scores": {"ok": True}, "second": False}
    bring_in(saved(json.dumps(row)), maps=parse_maps(["output=reply.text", "scores.ok=second"]))
    assert [(one.response.parts["output"], one.scores) for one in stored()] == [("hello", {"ok": False})]


def test_an_option_never_silently_overrides_a_column(saved):
    path = saved("output,ok,model\nhello,yes,another\n")
    assert "add --map model=" in bring_in(path).refused.lines()[0]
    assert bring_in(path, maps={"model": ""}).new == 1


def test_another_models_calls_are_kept_and_called_out(saved):
    result = bring_in(saved(MANY), model="another")
    assert (result.new, result.unscored) == (10, 0)
    assert result.warnings[0].startswith("10 calls: Kept, but not counted.")


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (MANY, {"model": None}, "Give --model"),
        (MANY, {"mode": None}, "Give --mode"),
        ("id,answer,ok\na,b,yes\n", {}, "--map output=COLUMN"),
        ("id,output,fine\na,b,yes\n", {}, "--map scores.ok=COLUMN. The file has 'id', 'output' and 'fine'"),
        (MANY, {"maps": {"ouput": "id"}}, "Did you mean 'output'"),
        (MANY, {"maps": {"input": "outpot"}}, "no column 'outpot'. Did you mean 'output'"),
        ("output,OK,Ok\na,yes,no\n", {}, "Both 'OK' and 'Ok'"),
        (MANY, {"url": "https://desk.example/"}, "A link must be an address with a column"),
        (MANY, {"join_on": "id"}, "Give --join FILE"),
    ],
)
def test_an_import_that_cannot_start_says_what_to_give(saved, content, options, cause):
    with pytest.raises(Refusal, match=cause):
        bring_in(saved(content), **options)


def test_a_join_brings_the_response_and_nothing_else_unasked(saved):
    texts = saved("key,output,model,lang\n1,hello,producer-1,en\n3,one,,\n3,two,,\n", "texts.csv")
    options = {"join": Table(texts), "join_on": "ref=key", "maps": {"tags.lang": "joined.lang"}}
    result = bring_in(saved("id,ref,ok\na,1,yes\nb,2,no\nc,3,no\n"), **options)
    assert [(one.response.parts["output"], one.use, one.metadata) for one in stored()] == [
        ("hello", "evidence", {"tags": {"lang": "en"}})
    ]
    assert result.refused.lines() == [
        "line 3: No rows of texts.csv have the key '2'.",
        "line 4: Several rows of texts.csv have the key '3'.",
    ]


def test_a_url_is_built_from_a_template_with_its_values_escaped(saved):
    result = bring_in(saved("id,Trace,ok\na,x/1 2,yes\nb,,no\n"), url="https://desk.example/t/{trace}?full")
    assert [one.response.parts["url"] for one in stored()] == ["https://desk.example/t/x%2F1%202?full"]
    assert result.refused.lines() == ["line 3: url: the row has no 'trace'."]


@pytest.mark.parametrize("dry_run", [True, False])
def test_a_replay_that_errored_gives_way_to_its_verdict_in_a_later_batch(api, tmp_path, monkeypatch, dry_run):
    monkeypatch.setattr("core.limits.BATCH_CALLS", 1)
    api.apply()
    (file := tmp_path / "replay.csv").write_text("id,output,ok,error\na,Hi.,,429\na,Hi.,yes,\na,Hi.,,503\na,Hi.,no,\n")
    assert bring_in(file, mode="replay", dry_run=dry_run).summary == "2 new, 1 duplicate, 1 unscored, 1 refused"


def test_traces_and_usage_are_read_only_on_request_and_change_no_rows_id(saved):
    table = saved('output,ok,trace_id,usage\nhello,yes,tr-1,"{""judge"": {""cost"": 0.5}}"\n')
    assert bring_in(table, maps={"trace_id": "trace_id", "usage": "usage"}).new == 1
    assert [one.metadata for one in stored()] == [{"trace_id": "tr-1", "usage": {"judge": {"cost": 0.5}}}]
    assert bring_in(table).duplicates == 1
    assert bring_in(saved("output,ok,usage\nbye,yes,31 tokens\n")).new == 1


def test_a_column_marks_picked_drafts_only_with_true_and_changes_no_rows_id(saved):
    bring_in(saved("output,ok\none,yes\ntwo,yes\n"))
    result = bring_in(saved("output,ok,picked\none,yes,B\ntwo,yes,no\nthree,yes,TRUE\n"))
    assert result.summary == "1 new, 2 duplicates, 0 unscored, 0 refused"
    assert [one.use for one in stored()] == ["evidence", "evidence", "picked"]

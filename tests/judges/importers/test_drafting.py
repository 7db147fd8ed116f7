import json
from collections import Counter

import pytest

from core.errors import Refusal
from judges.contracts.reading import read_contract
from judges.importers.drafting import writing
from judges.importers.drafting.guessing import guess
from judges.importers.drafting.scales import guess_scale
from judges.importers.tables import Table

EXPORT = """Trace ID;Question;Answer;Timestamp;language;latency_ms;Clarity Score;clarity_reason;toxic;human clarity
t1;Why?;Because.;2026-03-01;en;31;4,5;Plain.;no;pass
t2;How?;Somehow.;2026-03-02;de;47;1;Vague.;yes;fail
"""


@pytest.mark.parametrize(
    ("name", "values", "scale"),
    [
        ("ok", ["Yes", "no", "TRUE"], {"passing": True}),
        ("hallucinated", ["0", "1.0"], {"passing": False}),
        ("grade", ["0,2", "0.9"], {"min": 0, "max": 1, "pass_at_least": 0.5}),
        ("grade", ["2", "4"] * 100 + ["6", "error"], {"min": 1, "max": 5, "pass_at_least": 3}),
        ("toxicity", ["3", "88"], {"min": 0, "max": 100, "pass_at_most": 50}),
        ("verdict", ["PASS", "PASS", "pass", "fail"], {"labels": ["PASS", "fail"], "passing": ["PASS"]}),
        ("verdict", ["toxic", "non-toxic"], {"labels": ["toxic", "non-toxic"], "passing": ["non-toxic"]}),
        ("verdict", ["pass"], {"labels": ["pass", "fail"], "passing": ["pass"]}),
    ],
)
def test_a_scale_is_guessed_from_the_values(name, values, scale):
    assert guess_scale(name, Counter(values)).model_dump(exclude={"type"}, exclude_none=True) == scale


def test_columns_are_found_under_the_names_that_people_use(saved):
    found = guess(Table(saved(EXPORT)), {})
    assert found.fields == {"id": "Trace ID", "input": "Question", "output": "Answer", "at": "Timestamp"}
    (judge,) = found.judges
    assert ([one.name for one in judge.dimensions], judge.critique) == (["clarity-score", "toxic"], "clarity_reason")
    assert (found.labels, found.unused) == ({"clarity-score": "human clarity"}, ["language", "latency_ms"])


def test_the_draft_is_a_valid_contract_that_marks_what_a_file_cannot_tell(saved):
    path = saved(EXPORT)
    text = writing.contract(writing.Draft(guess(Table(path), {}), path))
    assert [cell.name for cell in read_contract(text).cells] == ["judge/quality/main/calls"]
    marked = {line.split(":")[0].strip("# ") for line in text.splitlines() if writing.EDIT_ME in line}
    assert marked == {"model", "prompt", "question", "min", "max", "pass_at_least", "passing", "sees", "grounding"}


def test_a_rare_label_on_the_last_row_is_in_the_scale(saved):
    (judge,) = guess(Table(saved("output,verdict\n" + "a,good\nb,bad\n" * 800 + "c,rude\n")), {}).judges
    assert judge.dimensions[0].scale.labels == ["good", "bad", "rude"]


def test_columns_named_after_models_are_judges_and_the_model_column_is_then_the_producer(saved):
    found = guess(Table(saved("output,model,gpt-4o,claude-3\na,mine,good,good\nb,mine,bad,good\n")), {})
    assert [(judge.model, judge.dimensions[0].scale.labels) for judge in found.judges] == [
        ("gpt-4o", ["good", "bad"]),
        ("claude-3", ["good", "bad"]),
    ]
    assert (found.fields["producer"], found.fields["model"]) == ("model", "")


def test_a_column_that_only_shares_a_fields_name_is_set_aside(saved):
    row = {"output": "a", "mode": "chat", "tags": ["x"], "scores": {"ok": True}}
    assert guess(Table(saved(json.dumps(row))), {}).fields == {
        "output": "output",
        "mode": "",
        "scores": "scores",
        "tags": "",
    }


def test_a_file_with_no_scores_is_refused_until_one_is_named(saved):
    table = Table(saved("output,mood\na,warm\nb,cold\n"))
    with pytest.raises(Refusal, match=r"--map scores\.NAME=COLUMN"):
        guess(table, {})
    assert [one.name for one in guess(table, {"scores.tone": "mood"}).judges[0].dimensions] == ["tone"]

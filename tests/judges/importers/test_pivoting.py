import pytest

from core.errors import Refusal
from judges.importers.tables import Table
from tests.judges.importers.support import delimited

HEADER = ["id", "answer", "metric", "score"]
LONG = [["1", "Yes.", "facts", "1"], ["2", "No.", "facts", "0"], ["1", "Yes.", "tone", "4"], ["2", "No.", "tone", "5"]]
WIDE = [
    {"id": "1", "answer": "Yes.", "scores.facts": "1", "scores.tone": "4"},
    {"id": "2", "answer": "No.", "scores.facts": "0", "scores.tone": "5"},
]


@pytest.fixture
def table(saved):
    return lambda rows=LONG, header=HEADER, **options: Table(saved(delimited([header, *rows])), **options)


def values(table):
    return [row.values for row in table]


def test_a_row_for_each_metric_becomes_a_row_for_each_response(table):
    long = table()
    assert (values(long), [row.line for row in long], long.sparse) == (WIDE, [2, 3], True)
    assert long.remarks == ["Read a row for each 'metric', and gathered its 'score' into columns scores.NAME."]


def test_slips_of_typing_make_no_new_metric_or_response(table):
    assert values(table([*LONG[:3], ["2 ", " No.", "Tone.", "5"]])) == WIDE


def test_an_id_of_the_rows_own_does_not_keep_them_apart(table):
    first, _ = values(table([[f"r{number}", *row[1:]] for number, row in enumerate(LONG)]))
    assert (first["scores.facts"], first["scores.tone"], "id" in first) == ("1", "4", False)


def test_what_a_row_says_of_its_verdict_stays_with_that_verdict(table):
    header = [*HEADER, "reason", "success", "threshold", "error", "human"]
    extras = [["Sound.", "True", "0.5", "", "pass"], ["", "False", "0.5", "429", "fail"]]
    extras += [["Curt.", "False", "4.5", "", "fail"], ["Kind.", "True", "4.5", "", "fail"]]
    first, second = table([row + extra for row, extra in zip(LONG, extras, strict=True)], header)
    tone = first.verdicts["scores.tone"]
    assert (tone.critique, tone.passed, tone.threshold) == ("Curt.", False, 4.5)
    assert first.values == WIDE[0] | {"human.facts": "pass", "human.tone": "fail"}
    assert second.values["scores.facts"] == "failed: 429"


def test_two_producers_answers_to_one_question_are_never_mixed(table):
    rows = [
        ["1", "Ja.", "facts", "1"],
        ["1", "Nein.", "facts", "0"],
        ["1", "Nein.", "tone", "2"],
        ["1", "Ja.", "tone", "5"],
    ]
    found = values(table(rows, ["id", "Antwort", "metric", "score"]))
    assert [(row["Antwort"], row["scores.facts"], row["scores.tone"]) for row in found] == [
        ("Ja.", "1", "5"),
        ("Nein.", "0", "2"),
    ]


def test_a_metric_that_ran_again_is_a_repeat(table):
    assert values(table([*LONG, ["1", "Yes.", "tone", "2"]]))[1] == {"id": "1#2", "answer": "Yes.", "scores.tone": "2"}


def test_each_raters_labels_stay_their_own_and_are_no_judges_scores(table):
    rows = [[*row, rater] for rater in ("r1", "r2") for row in LONG[::2]]
    assert values(table(rows, [*HEADER, "annotator"])) == [
        {"id": "1", "answer": "Yes.", "annotator": rater, "labels.facts": "1", "labels.tone": "4"}
        for rater in ("r1", "r2")
    ]


@pytest.mark.parametrize("rows", [LONG[:2], LONG[::3]], ids=["one metric", "one metric for each response"])
def test_where_responses_have_one_row_each_the_file_is_read_as_it_stands(table, rows):
    assert table(rows).columns == HEADER


def test_the_columns_can_be_named_and_the_pivot_stopped(table):
    header = ["id", "answer", "Kriterium", "Note"]
    assert table(header=header).columns == header
    assert values(table(header=header, pivot="kriterium=Note")) == WIDE
    assert table(pivot="none").columns == HEADER
    with pytest.raises(Refusal, match="Did you mean 'Note'"):
        values(table(header=header, pivot="Kriterium=Noten"))


def test_a_row_without_its_metric_spoils_only_itself(table):
    found = list(table([*LONG, ["3", "Maybe.", "", "1"]]))
    assert [(row.line, row.fault) for row in found] == [(6, "Its 'metric' is empty."), (2, ""), (3, "")]

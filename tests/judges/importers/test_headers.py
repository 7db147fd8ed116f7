import pytest

from core.errors import Refusal
from judges.importers.tables import Table
from tests.judges.importers.support import delimited, workbook

ENGLISH = [["question", "answer", "score"], ["Why?", "So.", "1"], ["How?", "Thus.", "0"]]
GERMAN = [["Frage", "Antwort", "Note"], ["Warum?", "Darum.", "1"], ["Wie?", "So.", "0"]]
TITLES = {
    "three words": ([["Judge results", "March", "Refund desk"]], ENGLISH),
    "wider than the table": ([["Judge", "results", "for", "March", "only"]], ENGLISH),
    "pairs": ([["ID", "run-7"], ["Model", "gpt-4o"], ["Owner", "Desk team", "internal"]], ENGLISH),
    "with a date": ([["Ergebnisse", "2026-03-04", "Team"]], GERMAN),
    "with a colon": ([["Ergebnisse", "Von:", "Team"]], GERMAN),
    "set apart": ([["Ergebnisse", "Frühjahr", "Team"], []], GERMAN),
    "narrower": ([["Ergebnisse", "Frühjahr", "Team"]], [[*row, row[0] + "!"] for row in GERMAN]),
}
NO_TITLE = {
    "a word for the first score": [GERMAN[0], ["Was?", "Das.", "Fehler"], *GERMAN[1:]],
    "an unnamed index": [["", *GERMAN[0]], ["a", "Was?", "Das.", "Fehler"], *(["b", *row] for row in GERMAN[1:])],
    "familiar words as values": [["id", "input", "output"], ["a", "question", "answer"], ["b", "c", "d"]],
    "a gap under the header": [GERMAN[0], [], *GERMAN[1:]],
}


@pytest.mark.parametrize("save", [delimited, lambda rows: workbook(calls=rows)], ids=["csv", "xlsx"])
@pytest.mark.parametrize("title", TITLES)
def test_the_header_is_found_under_wide_titles(saved, title, save):
    above, grid = TITLES[title]
    table = Table(saved(save(above + grid)))
    assert (table.columns, len(table.sample)) == (grid[0], 2)
    assert table.remarks == [f"Took line {len(above) + 1} for the header."]


@pytest.mark.parametrize("form", NO_TITLE)
def test_a_row_of_values_is_not_taken_for_the_header(saved, form):
    table = Table(saved(delimited(NO_TITLE[form])))
    assert (table.columns, table.header_line) == (list(filter(None, NO_TITLE[form][0])), 1)


def test_the_header_can_be_named_and_what_is_above_it_may_be_anything(saved):
    grid = [["Ergebnisse", "Frühjahr", "Team"], *GERMAN]
    assert Table(saved(workbook(calls=grid)), header=2).columns == GERMAN[0]
    table = Table(saved('"Unclosed; title\n' + delimited(grid)), header=3)
    assert (table.columns, [row.line for row in table]) == (GERMAN[0], [4, 5])


@pytest.mark.parametrize("line", [-1, 0, 2, 99])
def test_a_header_on_a_line_that_holds_none_is_refused(saved, line):
    with pytest.raises(Refusal, match=f"no header on line {line}"):
        list(Table(saved(delimited([["Title"], [], *GERMAN])), header=line))

"""What the page makes of a file, and what it asks."""

import gzip
import json

import pytest
import yaml

from certification.models import Label
from judges.cells import find_cell
from judges.models import Call, Cell, Response
from tests.support.contracts import CELL, MODEL, calls
from tests.support.uploading import Operator, sheet

RATED = "id,question,answer,rating,cost\n" + "".join(f"{n},Why {n}?,Reply {n}.,{n},0.0{n}\n" for n in range(1, 6))


def test_a_sheet_with_its_own_names_and_no_ids_becomes_a_cell_with_rates(api):
    page = Operator(api).upload(sheet(), at="/")
    assert [page.shows(column) for column in ("Customer question", "Bot reply", "GPT verdict", "Human check")] == [
        "The request",
        "The response",
        "The judge's score",
        "People's label",
    ]
    page.check()
    for complaint in ("Say which model", "Say what the judge was asked", "Name the person"):
        assert complaint in page.text
    page.describe().check()
    assert "12 new, 0 duplicates, 0 unscored, 0 refused" in page.text
    assert "12 by team (a new reviewer)" in page.text
    assert "Columns left out Seconds" in page.text
    assert "Real traffic, kept whatever the judge said. Scored by gpt-x." in page.text
    assert (Cell.objects.count(), Call.objects.count(), Label.objects.count()) == (0, 0, 0)

    page.press("Import")
    assert ("(4 of 6)" in page.text, "(0 of 6)" in page.text) == (True, True)
    assert (Call.objects.count(), Label.objects.count()) == (12, 12)
    assert {response.parts["input"] for response in Response.objects.all()} == {f"Why {n}?" for n in range(12)}
    contract = yaml.safe_load(page.client.get(f"{page.url}/contract").text)
    assert (contract["judges"][0]["model"], contract["cells"][0]["reflection"]) == ("gpt-x", {"requested": False})
    assert {change["action"] for change in api.apply(contract)["changes"]} <= {"unchanged"}


def test_the_page_and_init_write_the_same_contract_and_show_the_same_rows(api, cli, tmp_path):
    (file := tmp_path / "results.csv").write_text(RATED)
    said = ("--model", "gpt-x", "--judge", "gpt-x", "--question", "Is it right?", "--good", "low")
    printed = cli("init", file, "-o", tmp_path / "contract.yaml", *said)[1]
    page = Operator(api).upload(RATED).describe().tick("Low")
    assert "Worst on rating:\n  5  line 6: Why 5? → Reply 5." in printed
    assert "The worst rows, which fail 5 line 6 Why 5? Reply 5." in page.text
    page.check().press("Import")
    assert page.client.get(f"{page.url}/contract").text == (tmp_path / "contract.yaml").read_text()


def test_a_good_end_that_the_file_does_not_support_is_never_preset(api):
    page = Operator(api).upload(RATED).describe()
    assert (page.shows("High"), page.shows("Low")) == (False, False)
    assert "Say which are good" in page.check().text
    assert "The worst rows, which fail 1 line 2" in page.tick("High").text
    page.fill("Highest", "10").fill("Passes from", "4.5").check().press("Import")
    scale = Cell.objects.get().identity.dimensions[0].scale
    assert (scale.min, scale.max, scale.pass_at_least) == (1, 10, 4.5)


def test_a_role_moves_to_the_column_that_is_given_it(api):
    page = Operator(api).upload(RATED).pick("question", "The response")
    assert page.shows("answer") != "The response"
    page.pick("answer", "Leave out").describe().tick("High").check().press("Import")
    assert (None, "Why 1?") in [(one.parts["input"], one.parts["output"]) for one in Response.objects.all()]


def test_a_column_that_was_taken_for_a_score_can_be_made_peoples_labels(api):
    page = Operator(api).upload(sheet().replace("Human check", "Second verdict"))
    assert page.shows("Second verdict") == "The judge's score"
    assert "12 new labels" in page.pick("Second verdict", "People's label").describe().check().text


@pytest.mark.parametrize(
    ("label", "typed", "complaint"),
    [
        ("Highest", "0", "A scale needs both its ends"),
        ("Passes from", "9", "the pass mark must let some score"),
        ("The rubric", "Two Words", "lower-case letters"),
        ("Or a link to each", "https://host/{nothing}", "nothing"),
        ("Or a link to each", "somewhere", "an address with a column in it"),
    ],
)
def test_a_bad_answer_is_explained_and_nothing_typed_is_lost(api, label, typed, complaint):
    page = Operator(api).upload(RATED).tick("High").tick("Tests").describe().fill(label, typed).check()
    assert complaint in page.complaints
    assert [page.shows(one) for one in (label, "The judge's model", "Tests")] == [typed, "gpt-x", True]


def test_the_encoding_is_worked_out_and_can_be_changed_without_choosing_the_file_again(api):
    page = Operator(api).upload(gzip.compress("id,output,ok\n1,Привет,yes\n2,Пока,no\n".encode("cp1251")), "a.csv.gz")
    assert page.shows("Encoding") == "Work it out"
    assert "Привет" in page.pick("Encoding", "Cyrillic (Windows").text


@pytest.mark.parametrize("content", [b"\x00\x01\x02\xff" * 9, b"id,ok\n", b'{"a": ', b"PK\x03\x04"])
def test_a_file_that_cannot_be_read_says_so_in_the_pages_words(api, content):
    page = Operator(api).upload(content)
    assert page.complaints
    assert "The file cannot be read yet" in page.check().complaints


def test_dates_that_can_be_read_in_two_ways_come_back_as_a_question(api):
    page = Operator(api).upload("id,at,output,ok\n1,03/04/2026,Hello.,yes\n2,04/03/2026,No.,no\n").describe().check()
    assert "day or month first" in page.text
    page.pick("03/04/2026 means", "3 April").check().press("Import")
    assert Call.objects.get(given_id="1").at.month == 4


def test_a_files_text_stays_text(api):
    markup = '<img src=x onerror="alert(1)">'
    rows = [{markup: 1, "output": markup + "\ud800", "ok": ok} for ok in (True, False)]
    page = Operator(api).upload("\n".join(map(json.dumps, rows)), "<b>.jsonl")
    assert (markup in page.text, "<img src=x" in page.page.text) == (True, False)
    assert "<img src=x" not in page.describe().check().page.text


def test_responses_can_come_from_a_second_file(api):
    page = Operator(api).upload("trace,ok\nt-1,yes\nt-2,no\n")
    page.attach("A second file", "key,output\nt-1,Hello.\nt-2,Go away.\n", "traces.csv").redraw()
    page.pick("Match this file's column", "trace").pick("With the second file's column", "key")
    assert "2 new" in page.describe().check().press("Import").text
    assert {response.parts["output"] for response in Response.objects.all()} == {"Hello.", "Go away."}


def test_a_new_cell_takes_free_names_and_never_changes_a_judge_that_exists(api):
    api.apply()
    before = find_cell(CELL).identity.fingerprint
    page = Operator(api).upload(RATED, "reply.csv").describe().tick("High").fill("The judge", "critic").check()
    assert "an upload never changes one" in page.complaints
    assert "gpt-x/quality/main/reply-2" in page.fill("The judge", "").check().text
    assert find_cell(CELL).identity.fingerprint == before


def test_labels_alone_are_recognised_and_raters_can_be_settled_by_majority(api):
    api.apply()
    Operator(api).upload("id,output,ok\n1,Hello.,yes\n2,Go away.,no\n", at=f"/upload?cell={CELL}").fill(
        "The judge's model", MODEL
    ).check().press("Import")
    page = Operator(api).upload("id,created_at,rater_1,rater_2,rater_3\n1,2026-03-05,pass,pass,fail\n2,,fail,fail,fail")
    assert "seems to hold people's labels" in page.text
    page.pick("Import into", CELL)
    assert (page.shows("The file holds"), page.shows("created_at")) == ("People's labels alone", "Leave out")
    assert "1 disputed" in page.check().text
    page.press("Change the reading").tick("Settle disagreements").fill("rater_1 is the user", api.user("rev").name)
    assert "1 outvoted 0 disputed" in page.check().text
    page.press("Import")
    assert set(Label.objects.values_list("reviewer__name", flat=True)) == {"rev", "rater_2", "rater_3"}


def test_a_new_models_scores_are_previewed_and_not_stored(api):
    api.to_grant()
    rows = "\n".join(
        json.dumps({key: one[key] for key in ("input", "output", "grounding", "scores")}) for one in calls()
    )
    page = Operator(api).upload(rows, at=f"/upload?cell={CELL}").pick("The file holds", "A new model")
    assert "It would pass" in page.fill("The new model", "model-2").check().text
    assert (Call.objects.count(), api.grant()["granted"]) == (120, True)


def test_a_column_that_may_name_metrics_is_asked_about_and_one_menu_settles_it(api):
    rows = [f"Why {n}?,Reply {n}.,{kind},0.{n}{len(kind)}" for n in range(1, 5) for kind in ("toxicity", "relevance")]
    page = Operator(api).upload("\n".join(["input,output,kind,v", *rows]))
    assert "Is that the name of a metric? If so" in page.text
    page.pick("There is a row for each", "Metric, named in kind")
    assert [page.shows(f"scores.{name}") for name in ("toxicity", "relevance")] == ["The judge's score"] * 2

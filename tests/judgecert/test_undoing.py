import re

import pytest

from judges.models import Import
from tests.support.contracts import CELL, calls
from tests.support.labels import import_file, labels_csv


@pytest.fixture
def counted(api):
    """An import of labels that a frame has counted."""
    api.to_review()
    return import_file(api, labels_csv(calls(), lambda one: "fail")).import_id


def test_the_commands_list_an_import_and_take_it_back(api, cli, tmp_path):
    api.apply()
    (file := tmp_path / "results.csv").write_text("id,answer,ok\n1,Yes.,true\n")
    printed = cli("import", file, "--cell", CELL, "--model", "model-1", "--mode", "live", "--map", "output=answer")[1]
    undo = re.search(r"judgecert (withdraw \d+)", printed)[1].split()
    assert "would cut no cell" in cli(*undo, "--dry-run")[1]
    assert cli(*undo, "--note", "Wrong file.")[1].endswith("Withdrew 1 call.\n")
    assert re.match(rf"Import \d+: 1 call from results.csv into {CELL}, .* withdrawn by", cli("imports")[1])
    [listed] = api.ok("aud", f"/imports?cell={CELL}")["results"]
    assert (listed["settings"]["maps"]["output"], listed["withdrawal"]["note"]) == ("answer", "Wrong file.")
    history = api.browser("aud").get("/history").text
    assert "from results.csv" in history
    assert "Wrong file." in history
    assert (cli(*undo)[0], cli("withdraw", 10**30)[0]) == (1, 1)


def test_a_script_cuts_no_cell_without_saying_yes(api, cli, counted):
    code, printed = cli("withdraw", counted)
    assert (code, "120 labels will stop counting" in printed, Import.objects.get().withdrawal) == (1, True, None)
    assert f"{CELL} is cut" in cli("withdraw", counted, "--yes")[1]


def test_the_page_asks_and_refuses_a_stale_answer(api, counted):
    browser, path = api.browser("ops"), f"/imports/{counted}"
    assert path in browser.get(f"/imports?cell={CELL}").text

    def answer_to(page, **more):
        return {"confirmation": re.search(r'name="confirmation" value="(\w+)"', page.text)[1], "note": "<Oops>"} | more

    page = browser.get(path)
    assert "tick the box" in browser.post(path, answer_to(page)).text
    import_file(api, "id,ok\ncall-0,fail\n", reviewer="rev")
    stale = browser.post(path, answer_to(page, cuts_agreed="on"))
    assert (stale.status_code, "121 labels" in stale.text, "&lt;Oops&gt;" in stale.text) == (409, True, True)
    assert api.browser("aud").post(path, answer_to(stale, cuts_agreed="on")).status_code == 403
    assert "That cut" in browser.post(path, answer_to(stale, cuts_agreed="on"), follow=True).text

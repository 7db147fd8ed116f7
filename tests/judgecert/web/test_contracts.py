import json

from django.core.files.uploadedfile import SimpleUploadedFile

from judgecert_client import load_cell
from tests.support.contracts import CELL, contract
from tests.support.pages import send, words_of


def test_readers_see_the_applied_contract_and_the_key_and_can_download_what_a_producer_loads(
    api, cli, tmp_path, monkeypatch
):
    browser = api.browser("aud")
    assert "Nothing has been applied" in browser.get("/contract/applied").text
    api.apply(prompt="Check <it>.\nTwice.")
    page = words_of(browser.get(f"/contract/applied?cell={CELL}"))
    assert ("Check <it>. Twice." in page, cli("key", "show")[1].strip() in page) == (True, True)
    (file := tmp_path / "contract.yaml").write_bytes(browser.get("/contract/download").content)
    assert load_cell(file, CELL).fingerprint == api.status()["fingerprint"]
    monkeypatch.setattr("judgecert.web.applied.MOST_CELLS_AS_YAML", 0)
    assert browser.get("/contract/download").json() == json.loads(cli("contract", "--json")[1])


def test_an_edit_of_the_applied_contract_is_warned_that_a_colleague_applied_another(api):
    api.apply()
    browser = api.browser("ops")
    page = browser.get("/contract")
    api.apply(prompt="Theirs.")
    edited = page.context["text"].replace("min_catch: 0.5", "min_catch: 0.6").replace("\n", "\r\n")
    shown = send(browser, page, text=edited)
    assert ("the applied contract has changed" in shown.text, "Theirs." in shown.text) == (True, True)
    assert "Applied 2 changes" in send(browser, shown, text=edited, apply="").text


def test_a_file_takes_the_box_without_losing_its_text_and_is_never_applied_unseen(api):
    browser, text = api.browser("ops"), json.dumps(contract())
    shown = send(browser, browser.get("/contract"), text=text)
    again = send(
        browser, shown, text="# Half an hour's work", file=SimpleUploadedFile("c.json", text.encode()), apply=""
    )
    assert ("Half an hour's work" in words_of(again), again.context["form"]["text"].value()) == (True, text)
    assert api.ok("ops", "/cells")["results"] == []

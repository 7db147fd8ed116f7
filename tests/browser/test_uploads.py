from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.contracts import CELL
from tests.support.uploading import sheet

pytestmark = pytest.mark.browser


def test_a_file_is_chosen_once_and_every_form_is_sent_as_it_was_drawn(live, visit, tmp_path):
    live.start_from_a_grant()
    live.serve()
    operator = visit(live).log_in("ops")
    page = operator.page

    def upload(rows):
        (tmp_path / "results.csv").write_text(rows)
        page.get_by_label("Choose a file").set_input_files(tmp_path / "results.csv")
        operator.sees("The columns")

    operator.press("Upload")
    upload(sheet())
    expect(page.get_by_label("Bot reply")).to_have_value("output")
    operator.fill("The judge's model", "gpt-x")
    page.get_by_label("Seconds").select_option("tag")
    expect(page.locator(".column.ignore")).to_have_count(0)
    operator.fill("The question", "Is it right?")
    operator.fill("Whose labels", "team")
    # The server has the model and the tag, and only the tab has the rest. Then a new login makes the form stale.
    page.locator("#choices [name=csrfmiddlewaretoken]").evaluate("field => field.value = 'x'.repeat(64)")
    page.get_by_label("Seconds").select_option("ignore")
    operator.sees("older than your login")
    expect(page.get_by_label("The question", exact=True)).to_have_value("Is it right?")
    operator.audit()
    operator.press("Check what will happen")
    operator.sees("12 new labels")
    operator.press("Change the reading")
    expect(page.get_by_label("Seconds")).to_have_value("tag")
    page.get_by_label("Whose labels").press("Enter")
    operator.sees("Scored by gpt-x")
    operator.audit()
    operator.press("Import")
    operator.sees("(4 of 6)")
    operator.audit()
    with page.expect_download() as download:
        operator.press("Download the contract")
    assert '"Is it right?"' in Path(download.value.path()).read_text()

    page.goto(f"/upload?cell={CELL}")
    upload("id,output,ok\na,Hello.,yes\nb,Go away.,no\n")
    operator.fill("The judge's model", "MODEL-1")
    operator.press("Check what will happen")
    operator.sees("would revoke the cell's grant")
    assert live.grant()["granted"]
    operator.press("Import anyway")
    operator.sees("revoked the cell's grant")
    assert not live.grant()["granted"]

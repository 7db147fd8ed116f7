import pytest

from judgecert_client import Client, Judgement, load_cell
from tests.support.contracts import CELL, contract

pytestmark = pytest.mark.browser


def test_an_operator_reads_a_trial_and_then_the_mistakes_of_the_judge_that_it_tried(live, visit):
    live.start_from_a_grant()
    live.serve()
    edited = contract(prompt="Check it leniently.")
    with Client(live.url, live.token("ops")) as client:
        trial = client.try_edit(load_cell(edited, CELL), lambda cell, _: Judgement({"ok": True}, cell.model, "Fine."))
    visitor = visit(live).log_in("ops")
    visitor.page.goto(f"/cells/{CELL}")
    visitor.press("Try a prompt")
    visitor.sees(f"{trial.broken} broken")
    visitor.audit()
    visitor.press(f"Trial {trial.id}")
    visitor.sees("ok: now missed")
    assert visitor.page.url == trial.url
    visitor.audit()

    live.apply(edited)
    visitor.page.goto(f"/cells/{CELL}")
    visitor.press("See what is wrong")
    visitor.sees(f"{trial.broken} missed and 0 falsely rejected")
    visitor.audit()
    visitor.page.get_by_label("Mistake").select_option("falsely_rejected")
    visitor.press("Filter")
    visitor.sees("There is no such mistake")
    assert "kind=falsely_rejected" in visitor.page.url

"""Approvers and operators in a real browser: what they type is kept, and nothing happens by a slip."""

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import PASSWORD
from tests.support.contracts import CELL, calls

pytestmark = pytest.mark.browser

PAGE, OTHER = f"/cells/{CELL}", "other/refunds/policy/reply"


def test_typed_text_outlasts_every_detour_and_it_takes_a_second_person_to_sign(live, visit):
    live.start_from_a_grant()
    live.env["JUDGECERT_TWO_PERSON"] = "true"
    live.serve()
    live.apply(judge="other")
    live.report(calls(cell=OTHER))
    operator, approver = visit(live).log_in("ops"), visit(live).log_in("lead")
    page = approver.page

    # Back, Enter, a login in another tab and a login that has ended.
    live.wait(OTHER)
    page.goto(f"/cells/{OTHER}/soak-approval")
    approver.fill("Note", "Only one day.")
    page.get_by_label("I attest").check()
    approver.fill("require this many", "500")
    page.keyboard.press("Enter")
    approver.press("Tokens")
    page.go_back()
    approver.sees("What you typed here earlier is back")
    page.context.add_cookies([{"name": "csrftoken", "value": "a" * 32, "url": live.url}])
    approver.press("Ask for more")
    approver.sees("older than your login")
    page.context.clear_cookies(name="judgecert_session")
    approver.press("Ask for more")
    approver.sees("Your login had ended")
    approver.fill("Name", "LEAD")
    approver.fill("Password", PASSWORD)
    approver.press("Log in")
    expect(page.get_by_label("Note")).to_have_value("Only one day.")
    approver.press("Ask for more")
    approver.sees("until it is worth 500 independent calls")
    assert "Only one day." not in page.evaluate("JSON.stringify(sessionStorage)")

    operator.press("People")
    row = operator.page.get_by_role("form", name="lead")
    row.get_by_label("operator").check()
    row.get_by_role("button", name="Save roles").click()
    operator.sees("lead is now operator and approver")

    # The applied contract is edited, and neither a reload nor Back sends anything again.
    page.goto(f"/contract?cell={CELL}")
    edited = (
        page.get_by_label("YAML or JSON")
        .input_value()
        .replace("key_outliers: 5", "key_outliers: 5\n      max_labels: 900")
    )
    approver.fill("YAML or JSON", edited)
    approver.press("Show the effect")
    approver.sees("It revokes the grant")
    assert page.reload().request.method == "GET"
    expect(page.get_by_label("YAML or JSON")).to_have_value(edited)
    approver.press("Show the effect")
    approver.press("Apply and revoke")
    approver.sees("1 grant revoked")

    page.goto(f"{PAGE}/confirmation")
    approver.sees("You last changed this cell's contract")
    expect(page.get_by_role("button", name="Sign", exact=True)).to_be_disabled()
    approver.press("People")
    row = page.get_by_role("form", name="ops")
    row.get_by_label("approver").check()
    row.get_by_role("button", name="Save roles").click()
    approver.sees("ops is now")
    operator.page.goto(f"{PAGE}/confirmation")
    operator.fill("Your note", "Only the budget changed.")
    page.goto(f"{PAGE}/confirmation")
    approver.fill("Your note", "I have doubts.")
    operator.page.get_by_role("button", name="Sign", exact=True).dblclick()
    operator.sees("Signed. The grant is active.")
    page.reload()
    approver.sees("There is nothing to sign now")
    approver.sees("I have doubts.")
    operator.press("Revoke or restart…")
    operator.sees("stop counting")
    operator.audit()


def test_neglect_suspends_a_grant_until_it_is_checked_and_an_upheld_invention_revokes_it(live, visit):
    live.python("-m", "tests.support.neglected_home")
    live.serve()
    reviewer, approver = visit(live).log_in("rev"), visit(live).log_in("lead")
    approver.page.goto(PAGE)
    approver.sees("grant suspended")

    reviewer.press("Review")
    for _ in range(3):
        reply = reviewer.page.locator(".pane.main .laid-out").inner_text()
        reviewer.label("i" if "made up" in reply else "f" if reply.startswith("bad") else "p")
    approver.page.reload()
    approver.sees("grant active")

    approver.press("Disputes")
    approver.sees("settling it as invented revokes any grant at once")
    approver.press("Settle as invented")
    approver.sees("has lost its certificate, and any grant is revoked")
    approver.page.goto(PAGE)
    approver.sees("grant revoked")
    approver.sees("The examples behind the revocation")

import json
import re

import pytest
from playwright.sync_api import expect

from judgecert.demo.desk import NEXT_STEPS, REFUND
from tests.browser.visitor import PASSWORD
from tests.support.contracts import CELL, calls, contract
from tests.support.live import eventually

pytestmark = pytest.mark.browser


def invite(operator, name, role, visit, live):
    operator.press("People")
    form = operator.page.locator("form", has_text="Add a user")
    form.get_by_label("Name").fill(name)
    form.get_by_label(role, exact=True).check()
    operator.press("Add")
    guest = visit(live)
    guest.page.goto(operator.page.locator("#link").inner_text())
    guest.fill("Password", PASSWORD)
    guest.fill("The same again", PASSWORD)
    guest.press("Save and log in")
    guest.sees("Overview")
    return guest


def apply(operator, button, **changes):
    operator.press("Contract")
    operator.fill("YAML or JSON", json.dumps(contract(**changes), indent=1))
    operator.press("Show the effect")
    operator.sees("What this would do")
    operator.audit()
    operator.press(button)


def test_each_role_does_its_whole_job_from_an_empty_home_to_a_grant_and_its_end(live, visit, tmp_path):
    server, operator = live.serve(), visit(live)
    operator.page.goto(re.search(r"first user: (\S+)", server.log.read_text())[1])
    operator.fill("Name", "first")
    operator.fill("Password", PASSWORD)
    operator.audit()
    operator.press("Create and log in")
    operator.sees("No judges yet")
    reviewer, approver, auditor = (
        invite(operator, role, role, visit, live) for role in ("reviewer", "approver", "auditor")
    )
    operator.audit()
    apply(operator, "Apply")
    operator.press("Tokens")
    operator.press("Create a token")
    live.tokens = dict.fromkeys(["bot", "lead"], operator.page.locator("#secret").inner_text())
    operator.audit()

    batch = calls(url="https://example.com/ticket")
    batch[0] |= {"output": "bad, and the judge passed it", "checks": {"sum": False}}
    (tmp_path / "calls.jsonl").write_text("".join(json.dumps(one) + "\n" for one in batch))
    operator.press("Upload")
    operator.page.get_by_label("Choose a file").set_input_files(tmp_path / "calls.jsonl")
    operator.page.get_by_label("Import into").select_option(CELL)
    operator.sees("The file holds")
    operator.press("Check what will happen")
    operator.sees("120 new")
    operator.press("Import")
    operator.sees("Imported.")

    eventually(lambda: live.state() == "awaiting_soak_approval")
    approver.press("Overview")
    approver.press("Check the sample")
    approver.sees("more labels")
    approver.audit()
    approver.page.get_by_label("I attest").check()
    approver.page.get_by_label("Have a second person check").uncheck()  # The first user holds every role, but is idle.
    approver.press("Approve and draw the sample")
    approver.sees("review can begin")

    reviewer.press("Review")
    keys, loads = reviewer.page.keyboard, []
    reviewer.page.wait_for_load_state()
    reviewer.page.on("load", loads.append)
    keys.press("?")
    expect(reviewer.page.locator("#help")).to_be_visible()
    keys.press("Escape")
    keys.press("h")
    reviewer.sees("Handed back")
    keys.press("p")  # An answer can be changed until it is saved.
    reviewer.label("u")
    reviewer.sees("you said unsure")
    reviewer.audit()
    assert reviewer.review(lambda text: text.startswith("bad")) >= 49
    assert loads == []

    approver.press("Disputes")
    approver.sees("reviewer said unsure")
    approver.audit()
    approver.press(
        "Settle as fail" if approver.page.locator(".pane.main").inner_text().count("bad") else "Settle as pass"
    )
    approver.sees("Settled")
    approver.press("Overview")
    approver.sign()
    assert live.grant()["granted"]
    approver.audit()
    approver.page.get_by_role("link", name="caught").click()
    approver.sees("people said fail")
    approver.audit()

    apply(operator, "Apply and revoke", model="model-2")
    operator.sees("grant revoked")
    operator.fill("Search", "nothing-like-it")
    operator.press("Filter")
    operator.sees("No cell matches")

    auditor.press("History")
    auditor.sees("The grant was revoked")
    auditor.audit()
    with auditor.page.expect_download() as download:
        auditor.press("Download signed JSON Lines")
    assert live.run("verify", download.value.path()).returncode == 0
    for link, text in [("Certificate", "I read the misses."), (CELL, "model-1")]:
        auditor.press(link)
        auditor.sees(text)
        auditor.audit()


def fails_in_the_demo(page):
    """Answer the question on the desk as a careful newcomer would, from what is on the page."""
    reply, desk = page.locator(".pane.main").inner_text(), page.locator("#desk").inner_text()
    if "what happens next" in page.locator("#item legend").first.inner_text():
        return not any(step in reply for step in NEXT_STEPS.values())
    window, days = (int(re.search(pattern, desk)[1]) for pattern in (r"returned within (\d+)", r"delivered (\d+)"))
    return (REFUND in reply) != (days <= window)


def test_a_newcomer_finishes_the_demo_in_a_few_reviews(live, visit):
    server, guide = live.serve("demo"), visit(live)
    guide.page.goto("/")
    guide.audit()
    guide.fill("Name", "demo")
    guide.fill("Password", re.search(r"password (\S+)", server.log.read_text())[1])
    guide.press("Log in")
    guide.sees("made-up-refund-desk")
    assert guide.page.locator(".tile .pill").all_inner_texts() == [
        "reviewing",
        "saturated",
        "certified · grant active",
        "rejected",
        "soaking · grant revoked",
    ]
    guide.audit()
    guide.press("Outcomes")
    guide.sees("Reflection prevents real failures")
    guide.audit()
    guide.press("Read them")
    guide.sees("The record has no delivery date")
    for path in ("/surfaces/made-up-refund-desk", "/history/as-of", "/review"):
        guide.page.goto(path)
        guide.audit()
    assert 4 <= guide.review(lambda _: fails_in_the_demo(guide.page)) <= 12
    guide.sign()
    guide.press("Overview")
    guide.sign()
    guide.sees("Applying it cuts over")
    guide.audit()
    guide.press("Prepare the cut-over")
    guide.press("Apply and cut over")
    guide.sees("has cut over to its successor")
    guide.sees("grant active")
    guide.press("Read the gains and losses")
    guide.sees("supported: now")
    guide.audit()
    assert not (live.home / "judgecert.sqlite3").exists()

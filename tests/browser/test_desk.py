"""The desk in a real browser, where the network and the login fail under a reviewer's hands."""

import json
import sqlite3
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.browser.visitor import PASSWORD
from tests.support.contracts import calls

pytestmark = pytest.mark.browser

OTHER, SAVES = "other/refunds/policy/reply", "**/review/*"
PHONE = {"width": 375, "height": 500}
CHAT = [{"role": "assistant" if turn % 2 else "user", "content": f"Turn {turn}."} for turn in range(41)]
REPLY = "Ask Dana for **975** in 30 days. ![a](http://127.0.0.1:{port}/pixel.png) <!-- unseen -->\n\n|b|\n|-|\n|c|"


@pytest.fixture
def desk(live, visit):
    """A reviewer, at the first item of a judge whose inputs are chats."""
    live.start_from_a_grant()
    live.serve()
    live.apply(judge="other")
    parts = {"input": json.dumps(CHAT), "output": REPLY.format(port=live.url.rpartition(":")[2])}
    live.report([one | parts | {"grounding": ["Within 30 days.", one["id"]]} for one in calls(cell=OTHER)])
    live.approve(OTHER)
    reviewer = visit(live).log_in("rev")
    reviewer.page.goto(f"/review?cell={OTHER}")
    return reviewer


def query(live, sql):
    with closing(sqlite3.connect(live.home / "judgecert.sqlite3", timeout=60)) as database, database:
        return database.execute(sql).fetchall()


def answer(page, key, note=""):
    page.keyboard.press(key)
    page.locator("#note").fill(note)
    page.keyboard.press("Enter")


def fate_is(page, text):
    expect(page.locator("#fate")).to_contain_text(text)
    expect(page.locator("#fate")).to_be_in_viewport(ratio=1)


def log_in_again(page):
    page.get_by_label("Name").fill("rev")
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "/login" not in url)


def read_a_chat(page):
    """The last turn is in view, a clipped pane says so, and two keys give the other views."""
    loaded = []
    page.on("request", lambda request: loaded.append(request.url))
    page.reload()
    chat, response = page.locator("#work .pane").first, page.locator(".pane.main")
    expect(chat.locator(".turn").last).to_be_in_viewport(ratio=1)
    expect(chat).to_have_class("pane more-above")
    chat.evaluate("pane => pane.scrollTop = 0")
    expect(chat).to_have_class("pane more-below")
    expect(response.locator("td").first).to_be_visible()
    assert "<!-- unseen -->" in response.inner_text()
    assert not any("pixel" in url for url in loaded)

    page.keyboard.press("m")
    assert response.locator("mark").all_inner_texts()[:2] == ["Dana", "975"]
    expect(page.locator(".marks-found")).to_be_visible()
    page.keyboard.press("r")
    assert "**975**" in response.inner_text()
    page.keyboard.press("r")


def rate_and_correct_mid_item(page):
    """What is said of the last item gets a receipt, and the next item keeps its answers, even through a reload."""
    answer(page, "p", "one")
    fate_is(page, "Saved: pass, with your note")
    expect(page.locator("#reveal .pill")).to_be_in_viewport()
    page.keyboard.press("f")
    page.keyboard.press("x")
    fate_is(page, "the critique was wrong")
    page.locator("#note").fill("two")
    page.get_by_text("I pressed the wrong key").click()
    page.locator("#correction select").select_option("fail")
    page.get_by_role("button", name="Correct it").click()
    fate_is(page, "Corrected to fail")
    for _ in ("as it is", "reloaded"):
        expect(page.locator("#item [value=fail]")).to_be_checked()
        expect(page.locator("#note")).to_have_value("two")
        expect(page.locator("#reveal [value=wrong]")).to_have_attribute("aria-pressed", "true")
        page.reload()
    page.keyboard.press("Enter")
    fate_is(page, "Saved: fail")


def lose_the_connection(page):
    page.context.set_offline(True)
    answer(page, "p", "offline")
    fate_is(page, "may not be saved yet")
    assert page.evaluate("scrollY") > 0
    page.context.set_offline(False)
    fate_is(page, "Saved: pass")


def hang(page):
    page.route(SAVES, lambda route: None, times=1)
    answer(page, "f", "hung")
    fate_is(page, "Saving your answer")
    page.clock.fast_forward(2_500)
    fate_is(page, "Still saving")
    page.clock.fast_forward(8_000)
    fate_is(page, "may not be saved yet")
    page.clock.fast_forward(2_500)
    fate_is(page, "Saved: fail")


def lose_the_reply(page):
    page.route(SAVES, lambda route: (route.fetch(), route.abort()), times=1)
    answer(page, "p")
    fate_is(page, "may not be saved yet")
    page.locator("#note").fill("second try")
    fate_is(page, "Your change is not saved yet")
    page.keyboard.press("Enter")
    fate_is(page, "Saved: pass, with your note")


def outlast_the_login(page, live):
    query(live, "DELETE FROM django_session")
    answer(page, "f", "expired")
    fate_is(page, "no longer logged in as rev")
    page.get_by_role("link", name="Log in again").click()
    log_in_again(page)
    fate_is(page, "Saved: fail, with your note")
    assert page.url.endswith("cell=other%2Frefunds%2Fpolicy%2Freply")


def log_in_from_another_tab(page):
    tab = page.context.new_page()
    tab.goto("/login")
    log_in_again(tab)
    tab.close()
    answer(page, "p", "other tab")
    fate_is(page, "Saved: pass")


def test_a_reviewer_reads_a_chat_and_loses_no_answer_whatever_fails(desk, live):
    """One visit, since starting a server and a browser costs more than all the steps."""
    page = desk.page
    page.clock.install()
    read_a_chat(page)
    page.set_viewport_size(PHONE)
    rate_and_correct_mid_item(page)
    desk.audit()
    assert desk.errors == []

    page.set_viewport_size(PHONE)
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 60)  # So that no retry comes before it is looked for.
    lose_the_connection(page)
    hang(page)
    lose_the_reply(page)
    outlast_the_login(page, live)
    log_in_from_another_tab(page)

    assert query(live, "SELECT value, note FROM certification_label ORDER BY id")[-8:] == [
        ("pass", "one"),
        ("fail", ""),
        ("fail", "two"),
        ("pass", "offline"),
        ("fail", "hung"),
        ("pass", ""),
        ("fail", "expired"),
        ("pass", "other tab"),
    ]
    [(entry,)] = query(live, "SELECT text FROM core_ledgerentry WHERE kind = 'label.noted'")
    assert json.loads(entry)["data"]["note"] == "second try"
    assert page.evaluate("localStorage.length") == 0
    desk.errors[:] = [error for error in desk.errors if not error.startswith("Failed to load resource: net::ERR_")]

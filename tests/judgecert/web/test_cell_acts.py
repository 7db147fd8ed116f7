import pytest

from tests.support.contracts import CELL
from tests.support.pages import send, words_of

STOP = f"/cells/{CELL}/stop"


@pytest.mark.parametrize(("answer", "reason"), [("revoke", "revoked_by_person"), ("restart", "restarted")])
def test_stopping_says_what_will_end_and_then_what_did(api, answer, reason):
    api.to_grant()
    browser = api.browser("ops")
    page = browser.get(STOP)
    labels = page.context["stakes"].labels
    assert labels >= 50
    assert (f"{labels} labels and 120 calls stop counting" in words_of(page), reason in page.text) == (True, True)
    done = send(browser, page, answer=answer, note="Odd.")
    assert f"ended the grant, the certificate and the soak's approval. {labels} labels and 120" in words_of(done)
    assert api.grant()["reason"] == reason
    again = send(browser, page, answer=answer, note="Odd.")
    assert (again.status_code, "ops: The grant was revoked" in words_of(again)) == (409, True)


def test_a_restart_opened_before_a_colleague_signed_leaves_their_grant_alone(api):
    api.to_signature()
    browser = api.browser("ops")
    page = browser.get(STOP)
    api.sign(note="Looks right.")
    stale = send(browser, page, answer="restart", note="A load <test>.")
    assert (stale.status_code, api.grant()["granted"]) == (409, True)
    assert all(
        part in words_of(stale) for part in ("lead: Signed certificate", "A load <test>.", "The grant. Producers")
    )
    assert "Restarted." in words_of(send(browser, stale, answer="restart", note="Even so."))


def test_a_restart_discards_no_more_labels_than_it_said(api):
    api.to_review(policy={"min_catch": 0.97})
    browser = api.browser("ops")
    page = browser.get(STOP)
    api.review(limit=2)
    assert "Labels at stake: 0 then, 2 now." in words_of(send(browser, page, answer="restart", note="Why."))
    assert api.state() == "reviewing"

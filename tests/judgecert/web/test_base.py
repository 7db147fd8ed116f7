from django.test import Client

from tests.support.contracts import CELL
from tests.support.pages import words_of

STOP = f"/cells/{CELL}/stop"


def test_a_form_sent_after_the_login_ended_says_so_and_leads_back(db):
    page = Client().post(f"{STOP}?from=here", {"note": "Why."}, follow=True)
    assert (page.context["next"], "nothing was done" in words_of(page)) == (f"{STOP}?from=here", True)


def test_a_stale_csrf_token_leads_back_to_the_page_and_a_foreign_form_does_not(api):
    api.apply()
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(api.user("ops"), "django.contrib.auth.backends.ModelBackend")
    browser.get(STOP)
    form = {"csrfmiddlewaretoken": "a" * 64, "answer": "restart", "note": "Why."}
    ours = browser.post(STOP, form, headers={"Referer": f"http://testserver{STOP}"}, follow=True)
    assert ("Nothing was done" in words_of(ours), "Restart this cell?" in ours.text) == (True, True)
    foreign = browser.post(STOP, form, headers={"Referer": "http://elsewhere.invalid/"})
    assert (foreign.status_code, "did not come from this site" in foreign.text) == (403, True)

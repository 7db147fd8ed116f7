"""The pages on which an approver answers: the soak, the confirmation and disputes."""

from tests.support.approving import doubt_rows, with_an_overturned_outlier
from tests.support.contracts import CELL, calls
from tests.support.pages import send, words_of

PAGE = f"/cells/{CELL}"


def outlier_notes(page, note):
    return {field.name: note for _, _, field in page.context["overturned"]}


def test_the_soak_page_gives_back_every_answer_after_an_error_and_the_note_after_a_colleagues_approval(api):
    api.apply()
    api.report(calls())
    api.wait()
    browser = api.browser("both")
    typed = {"note": "Too <few>.", "check_failures": "on", "required_n": "7", "answer": "refuse"}
    refused = send(browser, browser.get(f"{PAGE}/soak-approval"), **typed)
    form = refused.context["form"]
    assert (refused.status_code, "must name an N above" in refused.text) == (400, True)
    assert [form[name].value() for name in ("note", "check_failures", "required_n")] == ["Too <few>.", True, "7"]
    api.approve()
    late = words_of(send(browser, refused, **typed))
    assert ("lead: Approved a soak of 120 calls" in late, "Too <few>." in late) == (True, True)


def test_a_signature_that_comes_too_late_gives_back_every_note_and_says_who_was_first(api):
    api.to_review(with_an_overturned_outlier())
    api.label_rows(120)
    browser = api.browser("both")
    page = browser.get(f"{PAGE}/confirmation")
    api.sign()
    late = send(browser, page, answer="sign", note="Mine.", **outlier_notes(page, "A rare slip."))
    assert late.status_code == 409
    assert all(part in words_of(late) for part in ("lead: Signed certificate", "Mine.", "A rare slip."))


def test_declining_keeps_the_notes_on_outliers(api):
    api.to_review(with_an_overturned_outlier())
    api.label_rows(120)
    browser = api.browser("lead")
    page = browser.get(f"{PAGE}/confirmation")
    typed = {"answer": "decline", **outlier_notes(page, "It cannot add.")}
    unexplained = send(browser, page, **typed)
    assert (unexplained.status_code, "It cannot add." in unexplained.text) == (400, True)
    declined = words_of(send(browser, unexplained, note="No.", **typed))
    assert ("Declined." in declined, "It cannot add." in declined, api.state()) == (True, True, "rejected")


def test_moved_evidence_is_named_even_when_the_refusal_has_another_cause(api):
    api.to_signature()
    browser = api.browser("lead")
    page = browser.get(f"{PAGE}/confirmation")
    doubt_rows(api, 2)
    for note in ("", "Read."):
        refused = send(browser, page, answer="sign", note=note)
        assert "Counted labels in dispute: 0 then, 2 now." in words_of(refused)
    assert "The grant is active" in words_of(send(browser, refused, answer="sign", note="Read again."))


def test_a_dispute_opened_before_a_signature_is_not_settled_without_its_warning(api):
    api.to_signature()
    doubt_rows(api, 1)
    browser = api.browser("lead")
    page = browser.get("/disputes")
    api.sign()
    warned = send(browser, page, label="fail", note="It is wrong.")
    assert warned.status_code == 409
    assert all(part in words_of(warned) for part in ("may rest on this", "lead: Signed certificate", "It is wrong."))
    assert "Settled as fail." in words_of(send(browser, warned, label="fail"))
    late = words_of(send(browser, warned, label="pass", note="On second thoughts."))
    assert ("lead has already ended this dispute. Settled as fail." in late, "second thoughts" in late) == (True, True)

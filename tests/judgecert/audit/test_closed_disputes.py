from tests.certification.review.test_corrections import answer_in_turn, leave_alone
from tests.certification.review.test_disputes import disputes, settle


def test_a_certificate_verifies_over_a_dispute_that_was_closed_as_the_judges_error(api, export, verify):
    api.to_review()
    leave_alone(api)
    item = answer_in_turn(api, "pass", "fail", bad=True)
    api.ok("both", f"/reviews/{item['id']}", {"labels": {"ok": "fail"}, "note": "A slip."})
    settle(api, disputes(api, "both")[0], "judge_error", "both")
    api.label_rows()
    assert api.sign(user="both").status_code == 200
    code, printed = verify(export())
    assert code == 0, printed

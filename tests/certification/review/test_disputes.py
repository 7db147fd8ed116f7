import json

from certification.models import Dispute
from judges.models import Response
from tests.support.contracts import calls, truth

OPPOSITE = {"pass": "fail", "fail": "pass"}


def disputes(api, user="lead"):
    return api.ok(user, "/disputes")["results"]


def settle(api, dispute, label=None, user="lead"):
    return api.send(
        user, f"/disputes/{dispute['id']}", {"label": label or truth(dispute["response"]), "note": "Read it."}
    )


def errors(status):
    rates = status["dimensions"]["ok"]
    return rates["catch"]["n"] - rates["catch"]["k"] + rates["false_rejection"]["k"]


def test_unsure_counts_against_the_judge_until_it_is_settled_blind(api):
    api.to_review()
    api.answer(api.next_item(), "unsure")
    assert errors(api.status()) == api.status()["disputes"] == 1
    [dispute] = disputes(api)
    assert dispute["cause"] == "unsure"
    assert not any(word in json.dumps(dispute) for word in ("critique", "score", "flagged"))
    assert settle(api, dispute, "unsure").status_code == 400
    assert settle(api, dispute).status_code == 200
    assert settle(api, dispute).status_code == 409
    assert (errors(api.status()), disputes(api)) == (0, [])


def test_a_correction_after_the_reveal_cannot_flatter_the_judge(api):
    api.to_review()
    item = api.next_item("both")
    api.answer(item, OPPOSITE[truth(item["response"])], "both")
    api.answer(item, user="both")
    assert errors(api.status()) == 1
    [dispute] = disputes(api, "both")
    assert (dispute["cause"], dispute["can_settle"]) == ("correction", False)
    assert settle(api, dispute, user="both").json()["code"] == "saw_verdict"


def test_an_approver_who_is_unsure_is_not_shown_the_verdict_and_may_settle(api):
    api.to_review()
    reveal = api.answer(api.next_item("both"), "unsure", "both")
    assert (reveal["withheld"], reveal["dimensions"], reveal["critique"]) == (True, {}, None)
    assert settle(api, disputes(api)[0], user="both").status_code == 200


def test_a_disagreement_does_not_move_a_decided_prefix(api):
    api.to_signature()
    before = api.status()["dimensions"]
    item = api.next_item("rev2")
    api.answer(item, OPPOSITE[truth(item["response"])], "rev2")
    assert (api.status()["dimensions"], disputes(api)[0]["cause"]) == (before, "disagreement")


def test_a_settlement_revokes_at_once_only_if_it_undoes_the_pass(api):
    items = api.certify(calls(300), policy={"min_catch": 0.85})
    upheld, overturned = [item for item in items[:20] if truth(item["response"]) == "pass"][:2]
    api.answer(upheld, "fail")
    settle(api, disputes(api)[0], "pass")
    assert api.grant()["granted"]
    api.answer(overturned, "fail")
    assert api.grant()["granted"]
    settle(api, disputes(api)[0], "fail")
    assert (api.grant()["reason"], api.state()) == ("evidence_changed", "reviewing")


def test_an_erased_response_can_only_count_against_the_judge(api):
    api.to_review()
    item = api.next_item()
    Response.objects.update(body="")
    assert api.send("rev", f"/reviews/{item['id']}", {"labels": {"ok": "pass"}}).json()["code"] == "erased"
    api.answer(item, "unsure")
    assert (disputes(api), errors(api.status())) == ([], 1)
    assert settle(api, {"id": Dispute.objects.get().pk}, "pass").json()["code"] == "erased"

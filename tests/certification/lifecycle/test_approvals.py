"""An approval or a signature covers what its approver was shown."""

from certification.models import Outlier
from tests.support.approving import doubt_rows
from tests.support.contracts import CELL, calls, truth


def test_a_load_test_that_arrives_while_the_page_is_open_is_not_approved(api):
    api.apply()
    api.report(calls(110))
    api.wait()
    browser, address = api.browser("lead"), f"/cells/{CELL}/soak-approval"
    page = browser.get(address).context["form"].initial
    api.report(calls(2000, start=1000))
    form = {"seen_candidacy": page["seen_candidacy"], "seen_through": page["seen_through"], "attested": "on"}
    assert browser.post(address, form | {"answer": "approve"}).status_code == 302
    status = api.status()
    assert (status["soak"]["n"], status["frame_size"]) == (110, 110)
    assert not Outlier.objects.filter(call__id__gt=page["seen_through"]).exists()


def test_calls_that_were_shown_must_be_enough_by_themselves(api):
    api.apply()
    api.report(calls(20))
    early = api.status()["soak"]["last_call"]
    api.report(calls(start=20))
    reply = api.send("lead", f"/cells/{CELL}/soak-approval", {"approved": True, "seen_through": early})
    assert (reply.json()["code"], api.state()) == ("soak_moved", "awaiting_soak_approval")


def test_labels_that_go_into_dispute_before_the_signature_must_be_read_again(api):
    api.to_signature()
    seen = api.status()["evidence_digest"]
    doubt_rows(api, 6)
    assert api.sign(evidence_digest=seen).json()["code"] == "evidence_moved"
    assert "6 of the counted labels are in dispute" in api.browser("lead").get(f"/cells/{CELL}/confirmation").text
    assert len(api.sign().json()["relabelled"]) == 6


def test_settling_one_of_six_disputes_moves_nothing_while_the_others_are_open(api):
    api.to_grant()
    first, second, *rest = doubt_rows(api, 6)
    api.ok("lead", f"/disputes/{first['id']}", {"label": truth(first["response"])})
    assert api.grant()["granted"]
    api.ok("lead", f"/disputes/{second['id']}", {"label": "pass"})
    assert (api.grant()["granted"], api.status()["dimensions"]["ok"]["false_rejection"]["k"]) == (True, 1)
    for dispute in rest:
        api.ok("lead", f"/disputes/{dispute['id']}", {"label": "pass"})
    assert api.grant()["reason"] == "evidence_changed"

import json

from certification.models import Dispute, FrameRow, SpotCheck
from core.models import LedgerEntry
from tests.support.contracts import CELL, call, calls, contract
from tests.support.labels import labels_csv, verdict

OTHER = "other/refunds/policy/reply"


def test_its_labels_and_their_disputes_stop_counting(api, reported, label, withdraw):
    label("id,ok\ncall-0,pass\ncall-1,fail\ncall-2,unsure\n", reviewer="rev2")
    before = api.status()
    wrong = label(content := "id,ok\ncall-0,fail\ncall-2,fail\ncall-3,pass\n")
    assert Dispute.objects.count() == 2
    assert withdraw(wrong) == []
    assert (api.status(), Dispute.objects.get().cause) == (before, "unsure")
    assert label(content).new == 3


def test_the_right_file_after_the_wrong_one_certifies_and_verifies(api, label, withdraw, verifies):
    api.apply()
    api.report(calls())
    withdraw(label(labels_csv(calls(), lambda one: "pass")))
    withdraw(label(labels_csv(calls(), verdict)))
    assert api.status()["imports"]["held"] == 0
    label(labels_csv(calls()), attested=True)
    api.approve()
    assert (api.sign().status_code, verifies()) == (200, True)


def test_every_cell_that_counted_them_is_cut_once_someone_agrees(api, label, verifies):
    api.apply(contract(judge="other"))
    api.report(calls(cell=OTHER))
    api.apply(contract(judge="idle"))
    api.to_review()
    api.approve(OTHER)
    path = f"/imports/{label(labels_csv(calls()), attested=True).import_id}/withdrawal"
    api.sign()

    asked = api.send("ops", path, {})
    effects = asked.json()["effects"]
    assert (asked.status_code, asked.json()["code"], api.grant()["granted"]) == (409, "confirmation_needed", True)
    assert [(cut["cell"], cut["labels"], cut["certified"]) for cut in effects["cuts"]] == [
        (CELL, 120, True),
        (OTHER, 120, False),
    ]
    api.sign(OTHER)
    assert api.send("ops", path, {"confirmation": effects["confirmation"]}).json()["code"] == "stale_confirmation"
    agreed = {"confirmation": api.ok("aud", path)["confirmation"], "note": "Wrong sheet."}
    assert api.send("lead", path, agreed).status_code == 403
    assert api.ok("ops", path, agreed)["withdrawal"]["cut"] == [CELL, OTHER]
    assert (api.grant()["granted"], api.grant(OTHER)["granted"], verifies()) == (False, False, True)
    assert api.send("ops", path, agreed).json()["code"] == "already_withdrawn"
    acts = LedgerEntry.objects.filter(kind__startswith="import.").order_by("seq")
    assert [json.loads(one.text)["data"]["file"] for one in acts] == ["labels.csv"] * 2


def test_a_rejection_is_not_lifted_by_withdrawing_its_labels_under_a_later_judge(api, label, withdraw):
    api.to_review()
    damning = label(labels_csv(calls(), lambda one: "fail" if verdict(one) == "pass" else "pass"))
    assert api.state() == "rejected"
    api.apply(model="model-2")
    assert withdraw(damning)[0]["because"] == "a frame has counted these labels"


def test_labels_that_no_frame_has_counted_cut_nothing(api, label, withdraw):
    api.to_grant()
    unreached = FrameRow.objects.filter(response__label=None).order_by("position").last().call.given_id
    assert withdraw(label(f"id,ok\n{unreached},fail\n")) == []
    assert withdraw(label(labels_csv(calls(), verdict), reviewer="rev2")) == []  # They were held.
    assert api.grant()["granted"]


def test_an_invention_on_a_spot_check_cannot_be_dropped(api, clock, label, withdraw):
    api.to_grant()
    api.report([call(1000, retry_of="call-1")])
    clock.shift(86_400)
    api.wait()
    assert SpotCheck.objects.get().kind == "retry"
    assert withdraw(label("id,ok\ncall-1000,invented\n"))[0]["because"] == "these labels answered its spot checks"
    assert (api.grant()["granted"], Dispute.objects.count()) == (False, 0)

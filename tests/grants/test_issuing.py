import pytest

from certification.labels.spot_checks import owed_checks
from certification.stats.bounds import rate
from core import jobs
from grants.models import Grant
from grants.monitoring.rounds import MONITOR
from tests.grants.monitoring.support import DAY, label_undrawn, recorded, sent
from tests.support import successors
from tests.support.contracts import CELL, calls


def test_neither_key_is_enough_alone(api):
    api.to_review()
    assert api.sign().json()["code"] == "wrong_state"
    api.label_rows()
    assert api.grant() | {"fingerprint": ""} == {
        "granted": False,
        "status": "none",
        "reason": "not_granted",
        "max_retries": 0,
        "fingerprint": "",
        "grant_id": None,
    }
    assert api.sign().json()["state"] == "certified"
    assert (api.grant()["granted"], api.grant()["max_retries"]) == (True, 2)
    assert api.sign().status_code == 409


def test_the_certificate_holds_its_rows_and_who_did_what(api):
    api.to_grant()
    [certificate] = api.ok("aud", f"/cells/{CELL}/certificates")["results"]
    failed = [row for row in certificate["rows"] if row["labels"]["ok"] == "fail"]
    assert certificate["bounds"]["ok"]["catch"] == vars(rate(len(failed), len(failed)))
    assert certificate["labels"] == {"counted": 50, "by": ["rev"], "attested_by": []} | dict.fromkeys(
        ["imported", "carried_over", "disputed", "checked", "overturned", "hand_picked", "attested", "held"], 0
    )
    assert certificate["soak_approval"]["by"] == certificate["confirmation"]["by"] == "lead"
    assert "reply 1" not in str(certificate)


def test_the_digest_moves_with_the_terms_but_not_with_traffic(api):
    api.to_signature()
    seen = api.status()["evidence_digest"]
    api.report(calls(50, start=120))
    assert api.status()["evidence_digest"] == seen
    api.apply(reflection={"requested": True, "max_retries": 5})
    api.apply()
    assert api.sign(evidence_digest=seen).json()["code"] == "evidence_moved"


def test_declining_is_a_rejection_that_only_new_terms_or_a_restart_reopen(api):
    api.to_signature()
    assert api.sign(approved=False).json()["state"] == "rejected"
    api.report(calls(1, start=500, model="model-2"))
    assert api.sign().status_code == 409
    api.apply(policy={"min_catch": 0.6})
    assert api.state() == "awaiting_confirmation"


@pytest.mark.parametrize("terms", [{"inline": False}, {"reflection": {}}, {"scope": {"sees": ["output"]}}])
def test_some_cells_can_be_certified_but_never_granted(api, terms):
    api.to_grant(**terms)
    assert (api.state(), api.grant()["status"]) == ("certified", "none")


def test_the_two_person_rule(api, settings):
    settings.TWO_PERSON = True
    api.apply()
    api.report(calls())
    ops = api.user("ops")
    ops.roles = ["operator", "approver"]
    ops.save()
    assert api.send("ops", f"/cells/{CELL}/soak-approval", {"approved": True}).json()["code"] == "two_person"
    api.approve()
    api.label_rows()
    assert api.sign(user="ops").json()["code"] == "two_person"
    assert api.sign().status_code == 200


def test_a_new_grant_is_recorded_announced_and_monitored(api, settings):
    api.to_signature()
    seen = api.status()["evidence_digest"]
    settings.WEBHOOK_URLS = ["http://127.0.0.1/unused"]  # No job runs after this, so nothing is sent.
    api.sign(evidence_digest=seen)
    [entry], [webhook] = recorded("grant.issued"), sent("grant.issued")
    assert (entry["grant"], entry["max_retries"], webhook["cell"]) == (Grant.objects.get().pk, 2, CELL)
    assert jobs.pending(MONITOR).exists()


def test_a_new_signature_takes_on_the_last_grants_debt_and_says_that_it_is_suspended(api, clock):
    api.to_grant()
    api.report(calls(2, start=1000))
    api.apply(policy={"min_catch": 0.55})
    seen = api.status()["evidence_digest"]
    clock.shift(16 * DAY)
    api.sign(evidence_digest=seen)
    assert (owed_checks().count(), len(recorded("grant.suspended")), api.grant()["status"]) == (2, 1, "suspended")


def test_a_cut_over_draws_what_the_old_grant_owes_and_issues_none_to_a_cell_that_may_hold_none(api, clock):
    edit = successors.EDIT | {"inline": False}
    successors.to_grant(api)
    successors.certify(api, **edit)
    api.report(calls(2, start=1000))
    api.apply(**edit)
    assert (owed_checks().count(), Grant.objects.count()) == (2, 1)
    assert (api.state(), api.grant()["granted"]) == ("certified", False)


def test_a_successor_is_not_cut_over_if_the_checks_that_the_cut_over_draws_find_against_the_judge(api, clock):
    terms = {"policy": {"monitor_per_day": 100}}
    successors.to_grant(api, **terms)
    successors.certify(api, **successors.EDIT, **terms)
    api.report(calls(20, start=1000, bad=True, flagged=False))
    label_undrawn(api)
    assert api.grant()["granted"]
    api.apply(**successors.EDIT, **terms)
    assert (api.grant()["granted"], Grant.objects.count()) == (False, 1)

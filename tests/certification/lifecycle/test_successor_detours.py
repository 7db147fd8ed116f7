"""Ways in which a change of judge could flatter the new one, or lose what people did for it."""

from datetime import timedelta

import pytest
from django.db import transaction

from certification.labels.saving import NewLabel, save_labels
from certification.labels.spot_checks import owed_checks
from grants.monitoring.detectors import signed_policy
from judges.cells import find_cell
from tests.certification.lifecycle.test_successors import labelled_numbers
from tests.support.contracts import CELL, call, calls, truth
from tests.support.successors import (
    EDIT,
    SUCCESSOR,
    certify,
    label_at_once,
    number_of,
    replay,
    right,
    score,
    slightly_worse,
    stage,
    to_grant,
    wanted,
)  # fmt: skip

DAY = timedelta(days=1)
DEFAULT_BARS = {"min_catch": 0.7, "max_false_rejection": 0.15}


def finish(api, of=SUCCESSOR):
    """Approve, label all that is asked for truthfully, and sign if the gate allows it."""
    api.approve(of)
    status = label_at_once(api, 200, successor=of == SUCCESSOR)
    if status["state"] == "awaiting_confirmation":
        assert api.sign(of).status_code == 200


@pytest.mark.parametrize("staged", [True, False])
def test_a_model_that_is_the_rejected_judge_plus_its_memorised_labels_gets_no_grant(api, clock, staged):
    def poor(n):  # Catches 20%.
        return n % 10 == 1

    api.to_review([call(n, flagged=poor(n)) for n in range(600)], policy=DEFAULT_BARS)
    assert api.label_rows()["state"] == "rejected"
    known, new = labelled_numbers(), {"model": "model-2", "policy": DEFAULT_BARS}

    def tuned(n):
        return right(n) if n in known else poor(n)

    if staged:
        stage(api, **new)
        score(api, tuned, model="model-2")
        finish(api)
        api.apply(**new)
    else:
        api.apply(**new)
        api.report([call(n, flagged=tuned(n), model="model-2") for n in range(600)])
        finish(api, CELL)
    assert not api.grant()["granted"]


@pytest.mark.parametrize(("soak", "route"), [(300, "bridge"), (120, "frame")])
def test_a_successor_that_catches_half_gets_no_grant_after_failures_became_rarer(api, clock, soak, route):
    to_grant(api, calls(soak), policy={"min_catch": 0.7})  # Half of the soak fails.
    api.report([call(n, bad=n % 16 == 1) for n in range(1000, 2200)])  # Now 6% do.
    edit = EDIT | {"policy": {"min_catch": 0.7, "max_labels": 200, "min_verdict_share": 0.01}}
    stage(api, **edit)
    score(api, lambda n: n % 4 == 1 if n < 1000 else n % 32 == 1)  # It catches 50% of either.
    finish(api)
    assert api.status(SUCCESSOR)["route"] == route
    api.apply(**edit)
    assert not api.grant()["granted"]


def test_a_better_successor_can_raise_the_bar_above_what_the_old_judge_did(api, clock):
    def old(n):  # Catches 62%, over a bar of 50%.
        return right(n) and n % 16 not in (1, 3, 5)

    lenient = {"monitor_per_day": 100}
    to_grant(api, calls(120), policy=lenient)
    api.report([call(n, flagged=old(n)) for n in range(1000, 1500)])
    clock.shift(DAY)
    api.wait()
    cell = find_cell(CELL)
    with transaction.atomic():
        said = [NewLabel(s.response_id, cell.identity.dimensions[0], truth(s.response.parts)) for s in owed_checks()]
        save_labels(cell.surface, said, reviewer=api.user("rev"), source="review", actor="rev")
    api.wait()
    assert api.grant()["granted"]
    api.report([call(n, flagged=old(n)) for n in range(2000, 2004)])  # Today's traffic.
    edit = EDIT | {"policy": {"min_catch": 0.9}}
    stage(api, **edit)
    score(api)
    api.approve(SUCCESSOR)
    assert label_at_once(api, 150)["state"] == "awaiting_confirmation"
    assert api.sign(SUCCESSOR).status_code == 200
    assert api.apply(**edit)["cut_over"] == [CELL]
    assert api.review(limit=1)
    assert api.grant()["granted"]
    assert find_cell(CELL).cut_at is None


def test_monitoring_works_to_the_terms_of_the_certificate_that_was_cut_over(api, clock):
    to_grant(api)
    edit = EDIT | {"policy": {"min_catch": 0.8}}
    certify(api, **edit)
    api.apply(policy={"monitor_per_day": 2})  # Meanwhile the present judge is signed again.
    assert api.sign().status_code == 200
    assert api.apply(**edit)["cut_over"] == [CELL]
    assert signed_policy(find_cell(CELL)).min_catch == 0.8


@pytest.mark.parametrize("accident", ["stray call", "contract typo"])
def test_an_accident_after_a_cut_over_discards_none_of_the_bridges_labels(api, clock, accident):
    to_grant(api, calls(330))
    certify(api)
    api.apply(**EDIT)
    mine = {"fingerprint": api.status()["fingerprint"]}
    api.report(calls(120, start=1000, **mine))
    if accident == "stray call":
        api.report([call(999, model="stranger")])
    else:
        api.apply(prompt="Check it wel.")
        api.apply(**EDIT)
    score(api, of=CELL)
    route = api.approve()["route"]
    asked = len(api.review())
    assert asked <= 5, (route, asked)  # New outliers at most, as for a judge with a plain frame.


@pytest.mark.parametrize("detour", ["terms", "rollback"])
def test_a_rejected_successor_is_still_rejected_after_a_detour(api, clock, detour):
    to_grant(api, calls(600), policy={"max_labels": 200})
    edit = EDIT | {"policy": {"max_labels": 200}}
    stage(api, **edit)
    score(api, lambda n: n % 10 == 1)
    api.approve(SUCCESSOR)
    assert label_at_once(api, 200)["state"] == "rejected"
    if detour == "terms":
        stage(api, **EDIT, policy={"min_days": 2})
    else:
        api.apply(**edit)
        api.apply(policy={"max_labels": 200})
    stage(api, **edit)
    score(api, lambda n: n % 10 == 1)  # Stricter terms asked for more of the reserve.
    assert api.approve(SUCCESSOR)["state"] == "rejected"


def test_a_typo_in_the_staged_terms_loses_no_review(api, clock):
    to_grant(api)
    certify(api, slightly_worse)
    stage(api, **EDIT, policy={"soak_margin": 0.01})
    stage(api)
    assert api.approve(SUCCESSOR)["bridge"]["waiting"] == 0
    assert label_at_once(api)["state"] == "awaiting_confirmation"


@pytest.mark.parametrize("how", ["forced", "while withdrawn"])
def test_an_erased_response_does_not_hold_a_successor_for_ever(api, clock, cli, how):
    to_grant(api)
    stage(api)
    gone = f"call-{number_of(wanted(api)[0])}"
    if how == "forced":
        cli("erase", "--cell", CELL, "--call", gone, "--force")
    else:
        api.send("ops", f"/cells/{SUCCESSOR}", method="DELETE")
        cli("erase", "--cell", CELL, "--call", gone)
    fingerprint = stage(api)["staged"][0]["fingerprint"]
    api.report([replay(one, right(number_of(one)), fingerprint) for one in wanted(api) if one["input"]])
    api.send("ops", f"/cells/{SUCCESSOR}", method="DELETE")
    stage(api)
    assert api.state(SUCCESSOR) == "awaiting_soak_approval"

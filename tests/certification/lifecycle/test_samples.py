"""A new judge's sample is drawn before the cell is locked. Here things happen in between."""

import pytest

from certification.evidence.planning import SamplePlan
from certification.lifecycle import samples
from certification.lifecycle.candidacies import candidacy_of, successor_of
from certification.models import Purpose, SpotCheck, WantedResponse
from judgecert.audit.erasure import Order, erase_call
from judges.cells import find_cell
from judges.models import Call
from tests.support.contracts import CELL, calls
from tests.support.meanwhile import after
from tests.support.successors import SUCCESSOR, stage, to_grant


@pytest.fixture
def stage_beside(api, monkeypatch):
    """Stage a judge. `happening` is given the call of a companion once that is drawn. No draw may hold the lock."""
    to_grant(api)

    def run(happening):
        plans, real = [], SamplePlan.bring_up_to_date
        monkeypatch.setattr(SamplePlan, "bring_up_to_date", lambda plan: plans.append(plan) or real(plan))

        def meanwhile():
            happening(Call.objects.get(pk=plans[0].wanted.of(Purpose.COMPANION)[0].call_id))

        draws = after(monkeypatch, samples, "_plans", meanwhile)
        stage(api)
        assert not any(draws)
        first = plans[0].wanted.of(Purpose.COMPANION)[0].response_id
        return len(draws), WantedResponse.objects.filter(candidacy__staged=True, response=first).exists()

    return run


def test_calls_that_come_during_the_draw_come_after_it(api, stage_beside):
    assert stage_beside(lambda _: api.report(calls(5, start=900))) == (1, True)
    assert api.status(SUCCESSOR)["bridge"]["companions"] == 150


def test_a_response_that_is_erased_during_the_draw_is_not_wanted(stage_beside):
    assert stage_beside(lambda call: erase_call(call.cell, call.given_id, Order(actor="ops", force=True))) == (2, False)


def test_a_response_that_becomes_a_spot_check_during_the_draw_is_no_companion(stage_beside):
    def check(call):
        drawn = {"response_id": call.response_id, "call": call, "flagged": [], "detail": "", "due_from": call.at}
        SpotCheck.objects.create(cell=call.cell, candidacy=candidacy_of(call.cell), kind="draft", **drawn)

    assert stage_beside(check) == (2, False)


def test_a_cut_during_the_draw_leaves_nothing_from_before_it(api, stage_beside):
    stage_beside(lambda _: api.ok("ops", f"/cells/{CELL}/restart", {"note": "Afresh."}))
    assert not WantedResponse.objects.exists()


def test_a_judge_that_is_staged_during_the_draw_gets_the_only_sample(api, stage_beside):
    stage_beside(lambda _: stage(api, prompt="A third."))
    assert set(WantedResponse.objects.values_list("candidacy", flat=True)) == {successor_of(find_cell(CELL)).pk}


def test_the_job_drawing_at_the_same_time_leaves_one_sample(api, stage_beside):
    stage_beside(lambda _: api.wait())
    assert api.status(SUCCESSOR)["bridge"]["rows"] == 50
    assert WantedResponse.objects.filter(purpose=Purpose.COMPANION).count() == 150


def test_a_soak_is_not_approved_ahead_of_a_draw_that_was_cut_short(api, monkeypatch):
    to_grant(api)
    monkeypatch.setattr("grants.contracts.draw_samples", lambda cell: None)
    api.apply(prompt="Another.")
    api.report(calls(start=900, fingerprint=find_cell(CELL).identity.fingerprint))
    api.approve()
    assert candidacy_of(find_cell(CELL)).wanted.exists()

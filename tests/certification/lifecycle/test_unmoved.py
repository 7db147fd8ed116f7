"""Counting and drawing are done before the cell is locked. Here things happen in between."""

import pytest

from certification.evidence import soak_draw
from certification.lifecycle import approvals, progress
from certification.models import FrameRow, Outlier
from judgecert.audit.erasure import Order, erase_call
from judges.cells import find_cell
from tests.support.contracts import CELL, call, calls
from tests.support.labels import import_file, import_rows, labels_csv
from tests.support.meanwhile import after

MISSES = calls(10, start=1000, bad=True, flagged=False)


def withdraw(api, imported):
    path = f"/imports/{imported.import_id}/withdrawal"
    api.ok("ops", path, {"confirmation": api.ok("ops", path)["confirmation"]})


def restart(api):
    api.ok("ops", f"/cells/{CELL}/restart", {"note": "Afresh."})


@pytest.fixture
def approve_beside(api, monkeypatch):
    """Approve a soak, with something happening once its frame is drawn. No draw may hold the lock."""
    api.apply()
    api.report(calls())

    def approve(happening):
        draws = after(monkeypatch, approvals, "draw_from_soak", happening)
        reply = api.send("lead", f"/cells/{CELL}/soak-approval", {"approved": True}).json()
        assert not any(draws)
        return reply, len(draws)

    return approve


def test_calls_and_labels_that_come_during_the_draw_come_after_the_approval(api, approve_beside):
    def meanwhile():
        api.report(calls(50, start=500))
        api.wait()
        import_file(api, labels_csv(calls(3)), reviewer="rev")

    status, draws = approve_beside(meanwhile)
    assert (status["soak"]["n"], status["frame_size"], draws) == (120, 120, 1)


@pytest.mark.parametrize(
    ("happening", "code"),
    [
        (restart, "wrong_state"),
        (lambda api: api.apply(prompt="Another."), "identity_changed"),
        (lambda api: api.apply(policy={"soak_margin": 0.02}), "wrong_state"),
    ],
)
def test_a_cut_or_a_contract_during_the_draw_refuses_the_approval(api, approve_beside, happening, code):
    assert approve_beside(lambda: happening(api))[0]["code"] == code
    assert not FrameRow.objects.exists()


def test_new_terms_during_the_draw_get_their_own_outliers(api, approve_beside):
    assert approve_beside(lambda: api.apply(policy={"key_outliers": 9}))[0]["outliers"]["picked"] == 9


def test_a_second_approval_during_the_draw_leaves_one_frame(api, approve_beside):
    assert approve_beside(api.approve)[0]["code"] == "wrong_state"
    assert FrameRow.objects.count() == 120


def test_calls_that_are_withdrawn_during_the_draw_are_not_framed(api, approve_beside):
    imported = import_rows(calls(40, start=500))
    status, draws = approve_beside(lambda: withdraw(api, imported))
    assert (status["soak"]["n"], status["frame_size"], draws) == (120, 120, 2)


def test_a_response_that_is_erased_during_the_draw_is_no_outlier_for_its_quotes(api, approve_beside):
    api.report([call(500, quotes=["never said"])])
    _, draws = approve_beside(lambda: erase_call(find_cell(CELL), "call-500", Order(actor="ops", force=True)))
    assert (draws, Outlier.objects.filter(kind="missing_quote").count()) == (2, 0)


def test_withdrawn_mistakes_that_come_back_too_late_for_the_draw_still_stop_it(api, approve_beside):
    imported = import_rows(MISSES)
    withdraw(api, import_file(api, labels_csv(MISSES), reviewer="rev"))
    withdraw(api, imported)
    assert approve_beside(lambda: api.report(MISSES))[0]["code"] == "withdrawn_mistakes"
    assert api.approve()["frame_size"] == 130


def test_a_draw_is_made_again_if_other_responses_must_be_left_out(api, monkeypatch):
    api.apply()
    api.report(calls())
    left_out = set(find_cell(CELL).call_set.values_list("response_id", flat=True)[:7])
    after(
        monkeypatch,
        approvals,
        "draw_from_soak",
        lambda: monkeypatch.setattr(soak_draw.EarlierLabels, "left_out", left_out),
    )
    assert api.approve()["frame_size"] == 113


@pytest.mark.parametrize(
    ("happening", "counted"),
    [
        (lambda api, _: progress.refresh(find_cell(CELL).pk), 30),
        (lambda api, _: api.report(calls(5, start=500, group="g")), 35),
        (lambda api, _: restart(api), 0),
        (withdraw, 10),
    ],
)
def test_each_call_is_counted_once_whatever_happens_before_the_count_is_stored(api, monkeypatch, happening, counted):
    api.apply()
    api.report(calls(10, group="g"))
    imported = import_rows(calls(20, start=100, group="g"))
    counts = after(monkeypatch, progress, "count_chunk", lambda: happening(api, imported))
    progress.refresh(find_cell(CELL).pk)
    assert (api.status()["soak"]["n"], any(counts)) == (counted, False)
    groups = find_cell(CELL).candidacies.get(current=True).grouptally_set.all()
    assert sum(group.counts["size"] for group in groups) == counted

import pytest

from certification.evidence.frames import extend_frame
from certification.imports import withdrawal
from certification.labels.spot_checks import owed_checks
from certification.lifecycle.approvals import answer_soak
from certification.lifecycle.candidacies import candidacy_of
from certification.models import FrameRow
from core import limits
from core.errors import Conflict
from grants.monitoring import picking
from grants.monitoring.sampling import draw_spot_checks
from judgecert.audit.erasure import Order, erase_call
from judgecert.web.panels import mismatches
from judges.calls import withdrawing
from judges.calls.withdrawing import calls_of
from judges.cells import find_cell, last_call_id
from judges.models import Call, Import, Response
from tests.support import successors
from tests.support.contracts import CELL, NEEDS_DATA, call, calls, probes
from tests.support.labels import import_rows, labels_csv, verdict
from tests.support.meanwhile import after

MISSES = calls(10, start=1000, bad=True, flagged=False)


def test_its_calls_stop_counting_and_their_ids_are_free(api, withdraw):
    api.apply()
    api.report(calls(5, start=500, group="g"))
    before = api.status()
    wrong = import_rows([*calls(30, flagged=True, group="g"), call(99, model="other")])
    assert withdraw(wrong) == []
    assert api.status() == before
    assert mismatches(find_cell(CELL)) == []
    assert import_rows([*calls(30), call(99, model="other")]).summary.startswith("31 new, 0 duplicates")
    assert api.status()["dimensions"]["ok"]["flagged"] == 17


def test_calls_that_came_between_its_batches_stay(api, withdraw, monkeypatch):
    api.apply()
    monkeypatch.setattr(limits, "BATCH_CALLS", 2)
    live = iter(calls(3, start=500))
    withdraw(import_rows(calls(6), progress=lambda: api.report([next(live)])))
    assert sorted(Call.objects.values_list("given_id", flat=True)) == ["call-500", "call-501", "call-502"]
    scattered = Import(cell=find_cell(CELL), call_spans=[[pk, pk] for pk in range(1, 1200)])
    assert calls_of(scattered).count() == Call.objects.filter(id__lt=1200).count()


def test_a_later_call_on_the_same_response_takes_its_place(api, withdraw):
    api.apply()
    first = import_rows(calls(2))
    api.report(
        [call(0, id="test", mode="test"), call(0, id="odd", picked=True), call(0, id="again"), call(0, id="thrice")]
    )
    withdraw(first)
    assert dict(Call.objects.values_list("given_id", "use")) == {
        "test": "test",
        "odd": "picked",
        "again": "evidence",
        "thrice": "repeat",
    }
    assert api.status()["soak"]["n"] == 1


def test_a_run_that_carries_on_is_one_import(api):
    api.apply()
    first, second = import_rows(calls(2), key="k"), import_rows(calls(5), key="k")
    assert (second.import_id, second.new, second.duplicates) == (first.import_id, 5, 0)
    assert import_rows(calls(5)).import_id is None


def test_an_import_stops_when_it_is_withdrawn(api, monkeypatch):
    api.apply()
    monkeypatch.setattr(limits, "BATCH_CALLS", 2)
    with pytest.raises(Conflict, match="withdrawn while it ran"):
        import_rows(calls(6), progress=lambda: api.ok("ops", f"/imports/{Import.objects.get().pk}/withdrawal", {}))
    assert not Call.objects.exists()


def test_erasure_still_reaches_them(api, withdraw):
    api.apply()
    withdraw(import_rows(calls(1)))
    erase_call(find_cell(CELL), "call-0", Order(actor="ops"))
    assert (Response.objects.get().body, Call.with_withdrawn.get().judge_text) == ("", {})


def test_a_frame_cannot_be_drawn_again_by_withdrawing_its_calls(api, withdraw, verifies):
    api.apply()
    imported = import_rows(calls())
    api.approve()
    item = api.next_item()
    api.label_rows(10)
    [cut] = withdraw(imported)
    assert (cut["because"], cut["labels"] >= 10) == ("a frame was drawn from these calls", True)
    assert api.send("rev", f"/reviews/{item['id']}", {"labels": {"ok": "pass"}}).status_code < 500
    import_rows(calls())
    assert (api.status()["soak"]["n"], verifies()) == (0, True)


def test_calls_that_nothing_has_counted_cost_no_grant(api, withdraw):
    api.to_grant()
    assert withdraw(import_rows(calls(10, start=1000))) == []
    assert (api.status()["state"], api.grant()["granted"]) == ("certified", True)


def test_known_mistakes_cannot_leave_a_granted_cell(api, label, withdraw):
    api.to_grant()
    imported = import_rows(MISSES)
    assert withdraw(label(labels_csv(MISSES))) == []
    assert [(cut["certified"], "was wrong" in cut["because"]) for cut in withdraw(imported)] == [(True, True)]
    assert api.grant()["reason"] == "restarted"


def test_spot_checks_that_were_drawn_from_them_cut_the_cell(api, clock, withdraw):
    api.to_grant()
    imported = import_rows(MISSES)
    clock.shift(86_400)
    api.wait()
    assert withdraw(imported)[0]["because"] == "spot checks were drawn from these calls"


def test_a_revocation_by_a_stray_call_stands(api, withdraw):
    api.to_grant()
    assert withdraw(import_rows([call(999, model="other")])) == []
    assert api.grant()["granted"] is False


@pytest.mark.parametrize(
    "back",
    [
        MISSES,
        [one | {"output": "mapped afresh"} for one in MISSES],
        [one | {"id": f"new-{one['id']}", "context": "mapped now"} for one in MISSES],
    ],
)
def test_no_soak_is_approved_without_the_mistakes_that_labels_had_shown(api, label, withdraw, back):
    api.apply()
    api.report(calls(100))
    imported = import_rows(MISSES)
    withdraw(label(labels_csv(MISSES)))
    assert withdraw(imported) == []
    refused = api.send("lead", f"/cells/{CELL}/soak-approval", {"approved": True}).json()
    assert (refused["code"], refused["detail"] in api.status()["warnings"]) == ("withdrawn_mistakes", True)
    import_rows(back)
    assert api.approve()["state"] == "reviewing"


def test_the_approver_is_told_of_mistakes_that_came_back_corrected(api, label, withdraw):
    api.apply()
    imported = import_rows([*calls(100), *MISSES])
    label(labels_csv(MISSES))
    withdraw(imported)
    import_rows([*calls(100), *calls(10, start=1000, bad=True)])
    api.wait()
    assert "came back with other scores" in api.browser("lead").get(f"/cells/{CELL}/soak-approval").text


def test_rows_that_a_prompt_was_tuned_on_still_answer_for_the_withdrawn_judge(api, label, withdraw):
    api.apply()
    imported = import_rows(traffic := calls(flagged=False))
    withdraw(label(labels_csv(traffic)))
    withdraw(imported)
    api.apply(prompt="Tuned.")
    import_rows(calls())
    assert api.status()["soak"]["hand_picked"] == 120
    api.approve()
    assert api.label_rows(120)["state"] == "rejected"


@pytest.mark.parametrize(
    ("reported", "cuts"), [(probes(3), 0), (probes(3, fabricated=True), 1), (probes(1, fabricated=True)[1:], 1)]
)
def test_a_probe_that_failed_or_may_fail_cannot_be_dropped(api, withdraw, reported, cuts):
    api.apply(dimensions=[NEEDS_DATA])
    assert len(withdraw(import_rows(reported))) == cuts
    assert api.status()["dimensions"]["ok"]["probes"]["caught"]["n"] == 0


def test_a_successors_scores_can_be_withdrawn_only_until_its_soak_is_approved(api, withdraw):
    successors.to_grant(api)
    fingerprint = successors.stage(api)["staged"][0]["fingerprint"]
    wanted = successors.wanted(api)
    scores = [successors.replay(one, one["output"].startswith("bad"), fingerprint) for one in wanted]
    assert withdraw(import_rows(scores)) == []
    assert api.status(successors.SUCCESSOR)["wanted"] == len(wanted)
    imported = import_rows(scores)
    api.approve(successors.SUCCESSOR)
    assert len(withdraw(imported)) == 1


def refusal(api, of=CELL, **seen):
    return api.send("lead", f"/cells/{of}/soak-approval", {"approved": True} | seen).json().get("code")


@pytest.fixture
def flattered(api, label, withdraw):
    """A cell that is left with its judge's right verdicts, after labels had shown it wrong on the others."""
    api.apply()
    api.report(calls(120))
    imported = import_rows(MISSES)
    label(labels_csv(MISSES))
    withdraw(imported)


def test_mistakes_that_came_back_after_the_approver_looked_are_not_in_their_soak(api, flattered):
    seen = {"seen_through": last_call_id(), "approver": api.user("lead"), "approved": True, "note": ""}
    import_rows(MISSES)
    with pytest.raises(Conflict, match="Read the soak again"):
        answer_soak(find_cell(CELL), **seen)
    assert refusal(api) is None
    assert FrameRow.objects.count() == 130


@pytest.mark.parametrize("edited_first", [False, True])
def test_a_successors_sample_waits_for_the_mistakes_too(api, flattered, edited_first):
    if edited_first:
        api.apply(prompt="Check it twice.")
    successors.stage(api)
    assert "was withdrawn after labels" in " ".join(api.status(successors.SUCCESSOR)["warnings"])
    import_rows([one | {"fingerprint": api.status()["fingerprint"]} for one in MISSES])
    api.wait()
    assert len(successors.wanted(api)) == 130


def test_a_row_that_took_over_a_mistakes_number_is_not_that_mistake(api, flattered):
    import_rows([call(2000 + place, id=one["id"]) for place, one in enumerate(MISSES)])
    assert refusal(api) == "withdrawn_mistakes"


def test_a_retry_that_was_judged_wrongly_is_back_when_it_is_a_retry_again(api, label, withdraw):
    api.apply()
    imported = import_rows(rows := [*calls(100), call(1001, flagged=False, retry_of="call-1")])
    label(labels_csv(rows[-1:]))
    withdraw(imported)
    import_rows(rows)
    assert refusal(api) is None


@pytest.mark.parametrize("how", ["withdrawn", "repeat"])
def test_the_verdicts_of_any_run_of_the_judge_are_held_as_labels(api, label, withdraw, how):
    api.apply()
    one_run, another = calls(40), [call(n, id=f"again-{n}", flagged=n % 2 == 1 and n > 8) for n in range(40)]
    if how == "withdrawn":
        withdraw(import_rows(another))
    import_rows(one_run)
    if how == "repeat":
        import_rows(another)
    copied = [first | {"scores": second["scores"]} for first, second in zip(one_run, another, strict=True)]
    assert label(labels_csv(copied, verdict)).held == 40


def test_a_withdrawn_file_is_no_random_share(api, withdraw, monkeypatch):
    monkeypatch.setattr(picking, "MOST_PICKED", 10)
    api.to_grant()
    api.report(calls(6, start=1000, picked=True))
    imported = import_rows(calls(1, start=2000))
    api.report(calls(6, start=3000, picked=True))
    assert withdraw(imported) == []
    assert api.grant()["reason"] == "no_random_sample"
    withdraw(import_rows(calls(1, start=4000, picked=True)))
    api.report(calls(1, start=5000))
    withdraw(import_rows(calls(10, start=6000, picked=True)))
    assert api.grant()["granted"]


@pytest.fixture
def interrupted(api, withdraw, monkeypatch):
    """Withdraw an import, but stop after its first few calls."""
    monkeypatch.setattr(withdrawing, "AT_ONCE", 7)
    monkeypatch.setattr(withdrawal, "finish_withdrawals", lambda cell: None)

    def run(imported):
        assert withdraw(imported) == []
        assert calls_of(Import.objects.get(pk=imported.import_id)).count() == imported.new - 7

    return run


def test_a_large_import_goes_a_few_calls_at_a_time_to_the_same_end(api, withdraw, monkeypatch):
    api.apply()
    monkeypatch.setattr(withdrawing, "AT_ONCE", 3)
    imported = import_rows([*calls(9), call(0, id="its own repeat")])
    api.report([call(0, id="again")])
    steps = after(monkeypatch, withdrawing, "_withdraw_some", lambda: api.report([call(1, id="meanwhile")]))
    withdraw(imported)
    assert dict(Call.objects.values_list("given_id", "use")) == {"again": "evidence", "meanwhile": "evidence"}
    assert (len(steps), api.status()["soak"]["n"]) == (4, 2)


@pytest.mark.parametrize("next_comes", ["job", "approval", "import"])
def test_whatever_next_needs_the_calls_finishes_an_interrupted_withdrawal(api, interrupted, next_comes):
    api.apply()
    api.report(calls())
    imported = import_rows(calls(30, start=500))
    api.wait()
    interrupted(imported)
    if next_comes == "job":
        assert api.status()["soak"]["n"] == 120
    elif next_comes == "approval":
        assert api.approve()["frame_size"] == 120
    else:
        assert import_rows(calls(30, start=500)).new == 30


def test_neither_a_frame_nor_a_spot_check_is_drawn_from_half_an_import(api, interrupted):
    api.to_grant()
    interrupted(import_rows(calls(30, start=500)))
    api.report(calls(40, start=900))
    cell = find_cell(CELL)
    assert not extend_frame(candidacy_of(cell), 120)
    assert draw_spot_checks(cell.grants.get(), today_too=True) == 0
    api.wait()
    assert extend_frame(candidacy_of(cell), 120)
    assert draw_spot_checks(cell.grants.get(), today_too=True) > 0


@pytest.mark.parametrize("by", ["signature", "cut-over"])
def test_a_new_grant_amid_a_withdrawal_does_not_forgive_the_last_ones_spot_checks(api, interrupted, by):
    if by == "cut-over":
        successors.to_grant(api)
        successors.certify(api)
    else:
        api.to_grant()
    api.report(calls(5, start=900))
    imported = import_rows(calls(30, start=500))
    if by == "cut-over":
        interrupted(imported)
        assert api.apply(**successors.EDIT)["cut_over"] == [CELL]
    else:
        api.apply(policy={"monitor_per_day": 8})
        digest = api.status()["evidence_digest"]
        interrupted(imported)
        assert api.sign(evidence_digest=digest).status_code == 200
    assert sorted(owed_checks().values_list("call__given_id", flat=True)) == [f"call-{n}" for n in range(900, 905)]


def test_a_soak_that_is_approved_while_the_effects_are_found_needs_a_confirmation(api, monkeypatch):
    api.apply()
    imported = import_rows(calls())
    weighings = after(monkeypatch, withdrawal, "effects_of", api.approve)
    refused = api.send("ops", f"/imports/{imported.import_id}/withdrawal", {}).json()
    assert (refused["code"], Call.objects.count(), weighings) == ("confirmation_needed", 120, [False, False])


def test_mistakes_that_are_labelled_while_the_effects_are_found_must_still_come_back(api, label, monkeypatch):
    api.apply()
    api.report(calls(100))
    imported = import_rows(MISSES)
    real, label_once = withdrawal._mistakes_in, iter([lambda: None, lambda: label(labels_csv(MISSES))])
    monkeypatch.setattr(withdrawal, "_mistakes_in", lambda *given: (real(*given), next(label_once, list)())[0])
    api.ok("ops", f"/imports/{imported.import_id}/withdrawal", {})
    assert len(Import.objects.get(pk=imported.import_id).withdrawal["mistakes"]) == 10

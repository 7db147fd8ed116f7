import pytest

from certification.models import Trial, TrialScore
from core.models import LedgerEntry
from judges.models import Call, Identity
from tests.support.contracts import CELL, GRADE, OK, call, contract
from tests.support.trials import MISSED, REJECTED, TRIALS, edit, labelled_site, run_trial, wanted


@pytest.fixture
def api(api):
    labelled_site(api)
    return api


def test_a_trial_says_what_it_fixed_and_broke(api):
    report = run_trial(api, wrong={3, 10, 11})
    assert (report["scored"], report["compared"], report["wanted"], report["fixed"], report["broken"]) == (
        20,
        20,
        0,
        3,
        2,
    )
    figures = report["dimensions"]["ok"]
    assert figures["before"] == {"failures": 10, "caught": 7, "passes": 10, "falsely_rejected": 1}
    assert figures["after"] == {"failures": 10, "caught": 8, "passes": 10, "falsely_rejected": 1}
    examples = [(one["effect"], one["mistake"], one["output"]) for one in report["examples"]]
    assert set(examples[:2]) == {("broken", "missed", "bad reply 11"), ("broken", "falsely_rejected", "good reply 10")}
    assert report["differences"] == [{"path": "judge.prompt", "before": "Check it.", "after": "Check it twice."}]
    assert "never certify" in report["practice"]


def test_a_trial_changes_nothing_that_certifies(api):
    def standing():
        return api.status(), Call.objects.count(), Identity.objects.count(), LedgerEntry.objects.count()

    before = standing()
    run_trial(api)
    assert standing() == before


def test_the_same_edit_goes_on_with_its_trial_and_the_first_verdict_stands(api):
    number = api.ok("ops", TRIALS, edit())["id"]
    first, *rest = wanted(api, number)
    twice = [{"digest": first["digest"], "scores": {"ok": "garbled"}}, {"digest": first["digest"], "scores": {"ok": 1}}]
    assert [api.ok("ops", f"{TRIALS}/{number}/scores", {"scores": twice})["kept"] for _ in range(2)] == [1, 0]
    again = api.ok("ops", TRIALS, edit())
    assert (again["id"], again["dimensions"]["ok"]["unscored"], wanted(api, number)) == (number, 1, rest)
    others = [edit() | {"again": True}, edit() | {"ran_with": "mine:judge"}, edit(model="model-2")]
    assert len({number, *(api.ok("ops", TRIALS, other)["id"] for other in others)}) == 4


def test_a_verdict_on_an_unlabelled_response_is_neither_asked_for_nor_kept(api):
    number = api.ok("ops", TRIALS, edit())["id"]
    digest = Call.objects.get(given_id="call-25").response.digest
    assert digest not in [row["digest"] for row in wanted(api, number)]
    assert api.ok("ops", f"{TRIALS}/{number}/scores", {"scores": [{"digest": digest, "scores": {}}]}) == {"kept": 0}


def test_a_trial_is_read_on_its_own_scale_and_warns_of_questions_that_changed(api):
    inverted = OK | {"question": "Is it wrong?", "scale": {"type": "boolean", "passing": False}}
    report = run_trial(api, dimensions=[inverted, GRADE])
    assert (report["dimensions"].keys(), report["dimensions"]["ok"]["after"]["caught"]) == ({"ok"}, 0)
    assert ["reworded" in report["warnings"][0], "'grade' is new" in report["warnings"][1]] == [True, True]


def test_a_judge_that_was_tried_and_then_applied_is_compared_on_its_trials_verdicts(api):
    run_trial(api, wrong={7})
    api.apply(prompt="Check it twice.")
    report = run_trial(api, prompt="Check it thrice.")
    assert (report["compared"], report["fixed"], report["broken"]) == (20, 1, 0)


def test_responses_that_the_present_judge_never_scored_are_not_counted_as_fixed(api):
    api.apply(model="model-2")
    api.report([call(1, model="model-2", mode="replay", error="Down.")])
    report = run_trial(api)
    assert (report["compared"], report["fixed"], report["dimensions"]["ok"]["overall"]["caught"]) == (0, 0, 10)
    assert "never scored 20 responses" in report["warnings"][0]


@pytest.mark.parametrize(
    ("body", "code"),
    [
        (edit(judge="other"), "another_cell"),
        (edit(dimensions=[GRADE]), "nothing_to_compare"),
        (edit(prompt=""), "invalid_request"),
        (edit(prompt="\ud800"), "invalid_request"),
    ],
)
def test_an_edit_that_cannot_be_tried_is_refused(api, body, code):
    assert (api.send("ops", TRIALS, body).json()["code"], Trial.objects.count()) == (code, 0)


def test_a_cell_needs_labels_and_reads_only_its_own_trials(api):
    number = run_trial(api)["id"]
    api.apply(contract(surface="chat") | {"surfaces": [{"name": "chat"}]})
    elsewhere = "/cells/critic/refunds/policy/chat/trials"
    assert api.send("ops", elsewhere, edit()).json()["code"] == "no_labels"
    assert api.send("ops", f"{elsewhere}/{number}").json()["code"] == "unknown_trial"


def test_odd_scores_and_critiques_are_kept_or_refused_without_a_crash(api):
    number = api.ok("ops", TRIALS, edit())["id"]
    odd = [{"scores": {"ok": float("nan")}, "critique": "a\x00b"}, {"scores": {"ok": "\ud800"}}, {"critique": "\ud800"}]
    rows = [{"digest": row["digest"], "scores": {}} | one for row, one in zip(wanted(api, number), odd, strict=False)]
    sent = [api.send("ops", f"{TRIALS}/{number}/scores", {"scores": [row]}).status_code for row in rows]
    assert sent == [200, 200, 400]


def test_erasing_a_response_erases_its_critiques_and_takes_it_off_the_list(api, cli):
    run_trial(api)
    assert cli("erase", "--cell", CELL, "--call", f"call-{min(MISSED | REJECTED)}", "--force")[0] == 0
    assert TrialScore.objects.filter(critique=None).count() == 1
    assert api.ok("ops", TRIALS, edit(model="model-2"))["wanted"] == 19

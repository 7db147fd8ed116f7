from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from grants.outcomes.drafts import JudgedDraft, as_drafts, best_draft, outcome_of, shortfalls_of
from judgecert_client import Draft, Judgement
from judgecert_client.steering import best_of
from judges.contracts.schema import Dimension
from tests.support.contracts import GRADE, OK

DIMENSIONS = [Dimension.model_validate(one) for one in (OK, GRADE)]
PASS, FLAG = {"ok": True, "grade": 5}, {"ok": False, "grade": 5}


def judged(draft, scores, *, cell=1, granted=True, text=None, **metadata):
    gaps = shortfalls_of(DIMENSIONS, scores)
    names = (
        10 * draft + cell,
        cell,
        cell,
        draft if text is None else text,
        "",
        "",
        None,
        None,
        metadata | {"scores": scores},
    )
    return JudgedDraft(*names, fair=True, granted=granted, passed=len(scores) - len(gaps), shortfalls=gaps)


def as_the_client_sees(draft):
    def verdict(call, scores):
        cleared = scores.keys() - call.shortfalls.keys() if call.granted else ()
        cell = SimpleNamespace(dimensions=[SimpleNamespace(**one) for one in (OK, GRADE)])
        seen = {"granted": call.granted, "flagged": call.shortfalls, "cleared": cleared}
        return SimpleNamespace(cell=cell, judgement=Judgement(scores, "model"), **seen)

    verdicts = {call.cell_id: verdict(call, call.metadata["scores"]) for call in draft.values()}
    return SimpleNamespace(draft=Draft("", absence=draft[1].metadata["absence"]), failed_checks={}, verdicts=verdicts)


SCORES = st.fixed_dictionaries({}, optional={"ok": st.booleans(), "grade": st.integers(1, 4)})
ATTEMPT = st.tuples(st.sampled_from([False, False, False, True]), SCORES, SCORES, st.booleans())


@settings(max_examples=150)
@given(st.lists(ATTEMPT, min_size=2, max_size=4))
def test_the_delivered_draft_is_the_one_that_the_client_chooses(attempts):
    drafts = [
        {
            1: judged(at, one, absence=absence),
            2: judged(at, other, cell=2, granted=granted, absence=absence),
        }
        for at, (absence, one, other, granted) in enumerate(attempts)
    ]
    history = [as_the_client_sees(draft) for draft in drafts]
    chosen = best_of(history)
    assert best_draft(drafts) is next(draft for draft, one in zip(drafts, history, strict=True) if one is chosen)


def test_a_retry_that_does_no_better_leaves_the_first_draft_unresolved():
    first = judged(0, FLAG)
    outcome = outcome_of(first, as_drafts([first], [judged(1, FLAG, text=0), judged(2, FLAG, text=0)]))
    assert (outcome.delivered_call_id, outcome.unresolved) == (first.id, True)
    assert (outcome.counts["producer.calls"], "replaced" in outcome.counts) == (2, False)


def test_a_response_that_two_cells_still_flag_is_unresolved_in_each_and_once_on_the_surface():
    firsts = [judged(0, FLAG, granted=False), judged(0, FLAG, cell=2), judged(0, FLAG, cell=3)]
    counts = [outcome_of(first, as_drafts(firsts, [])).counts for first in firsts[1:]]
    assert [(one["unresolved"], one.get("once.unresolved")) for one in counts] == [(1, 1), (1, None)]


def test_a_flag_without_a_grant_is_no_reflection():
    first = judged(0, FLAG, granted=False)
    assert outcome_of(first, as_drafts([first], [])) is None


def test_a_judge_that_never_saw_the_delivered_retry_cannot_vouch_for_it():
    firsts = [judged(0, FLAG), judged(0, PASS, cell=2, granted=False)]
    counts = outcome_of(firsts[1], as_drafts(firsts, [judged(1, PASS)])).counts
    assert (counts["passed"], counts["passed_replaced"], counts["other_retry"]) == (-1, 1, 1)


def test_a_retry_that_passes_the_code_checks_beats_a_better_score():
    drafts = as_drafts([judged(0, PASS, checks={"json": False})], [judged(1, FLAG, checks={"json": True})])
    assert best_draft(drafts) is drafts[1]

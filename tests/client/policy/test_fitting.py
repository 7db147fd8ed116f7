import json
import random
from dataclasses import replace

import pytest

from judgecert_client import Draft, JudgingPolicy, PolicyError, Request
from judgecert_client.policy.fitting import halves
from judgecert_client.policy.report import Outcome, report_on
from tests.client.policy.support import run


def runs(count, bad):
    rng = random.Random(1)
    drafts = ({"confidence": rng.random(), "tags.lang": rng.choice(["de", "en"])} for _ in range(count))
    return [run(n, bad=bad(one, rng), **one, **{"tags.id": f"id-{n}"}) for n, one in enumerate(drafts)]


RUNS = runs(2000, lambda one, rng: one["confidence"] < 0.2 and rng.random() < 0.7)


@pytest.fixture(scope="module")
def policy():
    return JudgingPolicy.fit(RUNS)


def picks(policy, confidence, lang="en"):
    return policy.picks(Request("question", tags={"lang": lang, "id": "new"}), Draft("reply", confidence=confidence))


def test_it_learns_the_signal_that_tells_and_ignores_an_id(policy):
    assert [picks(policy, confidence) for confidence in (0.05, 0.15, 0.5, 0.95)] == [True, True, False, False]
    assert list(policy.signals) == ["confidence", "tags.lang"]
    always, fitted, never = policy.report.always, policy.report.policy, policy.report.never
    assert (fitted.valid > always.valid - 0.01, never.valid < 0.9) == (True, True)
    assert fitted.judge_calls < 0.45 * always.judge_calls


def test_it_judges_what_the_runs_did_not_show(policy):
    assert (picks(policy, 0.95, "fr"), picks(policy, None), picks(policy, "high")) == (True, True, True)


def test_signals_that_know_nothing_skip_little():
    report = JudgingPolicy.fit(runs(2000, lambda _, rng: rng.random() < 0.2)).report
    assert report.policy.judge_calls > 0.9 * report.always.judge_calls


def test_a_short_log_skips_nothing_and_a_very_short_one_is_refused():
    assert JudgingPolicy.fit(RUNS[:200]).skip_up_to is None
    with pytest.raises(PolicyError, match="they have 30 and 30"):
        JudgingPolicy.fit(RUNS[:60])
    with pytest.raises(PolicyError, match="they have 2000 and 0"):
        JudgingPolicy.fit(replace(one, group="same") for one in RUNS)


def test_the_held_out_half_plays_no_part_in_the_fit(policy):
    held_out = {one.group for one in halves(RUNS, random.Random(0))[1]}
    other = JudgingPolicy.fit(replace(one, valid_unjudged=False) if one.group in held_out else one for one in RUNS)
    assert (replace(other, report=None), other.report.never.valid) == (replace(policy, report=None), 0)


def test_a_group_stays_in_one_half():
    first, second = halves([run(number % 40, bad=False) for number in range(200)], random.Random(0))
    assert (len(first), {one.group for one in first} & {one.group for one in second}) == (100, set())


def test_the_report_counts_the_random_share_and_what_is_only_marked():
    marked = replace(run(3, bad=True), valid=False, marked=True)
    four = [run(0, bad=False), run(1, bad=True), run(2, bad=True), marked]
    report = report_on(four, [0.5, 0.5, 1, 0.5], fitted_on=4)
    assert report.always == Outcome(0.75, 0, 1.75, pytest.approx(0.0175))
    assert report.policy == Outcome(0.625, 0.25, 1.125, pytest.approx(0.01125))
    assert report.never == Outcome(0.25, 0.75, 0, 0)
    assert str(report).endswith("Against always: -12.5 ± 21.2 points valid, at 64% of the calls.")


def test_it_is_saved_and_loaded_whole(policy, tmp_path):
    policy.save(tmp_path / "policy.json")
    assert JudgingPolicy.load(tmp_path / "policy.json") == policy


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"format": "judgecert-policy/2"}, '"format" is "judgecert-policy/1"'),
        ({"random_share": 0}, "`random_share` must be a number from 0.01 to 1, not 0"),
        ({"random_share": "5%"}, "`random_share` must be"),
        ({"skip_up_to": float("inf")}, "`skip_up_to` must be"),
        ({"signals": {"length": {"edges": [2, 1], "points": {}}}}, "rising numbers"),
        ({"signals": {"length": {"edges": [], "points": {"lowest": "1"}}}}, "must be numbers"),
        ({"report": {"always": {}}}, "missing"),
        ({"signals": ...}, "lacks the key 'signals'"),
    ],
)
def test_a_damaged_file_is_refused_with_its_cause(policy, tmp_path, change, said):
    policy.save(path := tmp_path / "policy.json")
    changed = json.loads(path.read_text()) | change
    path.write_text(json.dumps({name: value for name, value in changed.items() if value is not ...}))
    with pytest.raises(PolicyError, match=f"policy.json is not a saved policy: .*{said}"):
        JudgingPolicy.load(path)

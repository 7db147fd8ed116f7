"""No ordinary action earns a blind judge a grant, and no accident cuts a cell.

For a long run, set MACHINE_RUNS to a number of histories, and perhaps MACHINE_SEED. `pytest -s` prints what it reached.
"""

import os
from collections import Counter

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis.stateful import run_state_machine_as_test

from grants.monitoring.collapse import RECENT_CALLS
from tests.grants.machines.invariants import CheckedTeam
from tests.grants.machines.team import Team

LONG_RUNS = int(os.environ.get("MACHINE_RUNS", "0"))
INTERESTING = {
    "grant.issued",
    "blind: rejected",
    "retry",
    "monitoring.drawn",
    "grant: monitoring_overdue",
    "grant: judge_failing",
    "grant: mismatched_call",
    "grant: terms_changed",
    "grant: identity_changed",
    "invention upheld",
    "cut: monitoring",
    "cut: restarted",
    "import: mistakes",
    "labels.held",
    "labels.attested",
    "labels.withdrawn",
    "route: carry_over",
    "certificate: bridged",
    "staged: blind",
    "staged: memorised",
    "blind successor: rejected",
    "successor.withdrawn",
    "granted at cut-over",
    "certificate: imported",
    "certificate: failures checked",
}


@pytest.fixture(autouse=True)
def _site(db, settings, tmp_path, monkeypatch):
    settings.SIGNING_KEY_FILE = tmp_path / "signing-key"
    monkeypatch.setattr(Team, "seen", Counter())


def unreached(states):
    return sorted(state for state in states if not Team.seen[state])


def test_the_invariants_hold_in_random_histories(monkeypatch):
    if LONG_RUNS:  # Enough that either half of a sorted backfill would look like a collapse.
        monkeypatch.setattr(Team, "largest_flood", int(2.4 * RECENT_CALLS))
    options = settings(
        max_examples=LONG_RUNS or 3,
        stateful_step_count=40 if LONG_RUNS else 10,
        suppress_health_check=list(HealthCheck),
        phases=[Phase.generate],
    )
    run_state_machine_as_test(seed(int(os.environ.get("MACHINE_SEED", "0")))(lambda: CheckedTeam()), settings=options)
    print(dict(sorted(Team.seen.items())))
    assert unreached(INTERESTING if LONG_RUNS else {"grant.issued"}) == []


# A short random run cannot be relied on to go deep, so this history visits every interesting state.
TOUR = [
    ("begin", 1, True, True),
    ("ask_whether_to_retry", "good", "live"),
    ("import_labels", "blind", "echo", 8),
    ("import_labels", "blind", "mistakes", 1),
    ("edit_the_prompt", "blind", True, True),
    ("give_the_blind_judge_a_second_chance", "live"),
    ("report_the_drafts_that_a_policy_picked", True),
    ("seek_a_grant", "blind", False),
    ("report_errors", "good", "outage"),
    ("backfill_sorted_by_verdict", 30, True),
    ("report_traffic", 120),
    ("catch_up", "blind"),
    ("wait", 100),
    ("catch_up", "good"),
    ("report_passed_retries", True, 1),
    ("review_all_that_is_asked", "good"),
    ("change_the_terms", "good", 1, 0.5, False),
    ("settle_the_disputes",),
    ("report_traffic", 320),
    ("import_labels", "good", "honest", 1),
    ("attest_the_honest_imports",),
    ("seek_a_grant", "good", False),
    ("swap_the_model_and_replay_the_frame", "good", "model-2"),
    ("seek_a_grant", "good", False),
    ("stage", "good", True),
    ("cut_over", False),
    ("stage", "blind", False),
    ("score_what_is_wanted", True),
    ("certify_the_successor",),
    ("withdraw_the_successor",),
    ("stage", "memorised", True),
    ("report_a_stray_call", "good", {"model": "stranger"}),
    ("withdraw_an_import", "labels"),
    ("withdraw_an_import", "calls"),
    ("stop", "good", "restart"),
]


def test_the_invariants_hold_on_a_tour_of_the_interesting_states():
    team = CheckedTeam()
    try:
        for action, *arguments in TOUR:
            getattr(team, action)(*arguments)
            for invariant in team.invariants:
                invariant.function(team)
    finally:
        team.teardown()
    assert unreached(INTERESTING) == []

import pytest

from certification.models import WantedResponse
from grants import contracts
from tests.certification.lifecycle.test_successors import slightly_worse
from tests.support.contracts import CELL, OK, calls, contract
from tests.support.successors import EDIT, SUCCESSOR, score, stage, to_grant, wanted


def estimate_of(api, **changes):
    [estimate] = api.ok("ops", "/contracts?dry_run=true", contract(**changes))["estimates"]
    assert not WantedResponse.objects.exists()
    return estimate


@pytest.mark.parametrize(
    ("changes", "route"),
    [(EDIT, "bridge"), ({"model": "model-2"}, "carry_over"), ({"dimensions": [OK | {"question": "So?"}]}, "frame")],
)
def test_the_estimate_is_what_staging_then_takes(api, changes, route):
    to_grant(api)
    estimate = estimate_of(api, **changes)
    staged = estimate["staged"]
    assert estimate["unstaged"] == staged | {"grant_gap": True}
    stage(api, **changes)
    assert (len(wanted(api)), 0, False) == (staged["model_calls"], staged["live_calls"], staged["grant_gap"])
    score(api, slightly_worse, model=changes.get("model", "model-1"))
    assert api.approve(SUCCESSOR)["route"] == staged["route"] == route
    assert staged["fewest_labels"] <= len(api.review()) <= staged["most_labels"]
    assert api.state(SUCCESSOR) == "awaiting_confirmation"


def test_without_a_bridge_an_unstaged_judge_needs_a_whole_live_soak(api):
    api.apply()
    api.report(calls(60))
    estimate = estimate_of(api, **EDIT)
    ways = [
        (one["model_calls"], one["live_calls"], one["grant_gap"]) for one in map(estimate.get, ("staged", "unstaged"))
    ]
    assert ways == [(60, 37, False), (0, 97, False)]


def test_it_says_when_old_labels_lack_companions(api):
    to_grant(api, calls(160))
    estimate = estimate_of(api, **EDIT)
    assert (estimate["staged"]["route"], estimate["rows_left_off"]) == ("frame", 50)


def test_a_dry_run_over_many_cells_estimates_the_granted_first_and_counts_the_rest(api, monkeypatch):
    def many(**changes):
        made = contract(**changes)
        made["surfaces"] += [{"name": name} for name in "abc"]
        made["cells"] += [made["cells"][0] | {"surface": name} for name in "abc"]
        return made

    to_grant(api)
    api.apply(many())
    monkeypatch.setattr(contracts, "MOST_ESTIMATES", 1)
    result = api.ok("ops", "/contracts?dry_run=true", many(**EDIT))
    assert ([one["cell"] for one in result["estimates"]], result["unestimated"]) == ([CELL], 3)


def test_a_dry_run_of_staging_replies_as_the_real_one_does(api):
    api.apply()
    stage(api, prompt="First.")
    changes = EDIT | {"fallbacks": ["spare"], "inline": False}
    rehearsed = stage(api, "&dry_run=true", **changes)
    assert all(rehearsed[part] for part in ("staged", "replaced", "not_staged", "warnings"))
    assert stage(api, **changes) == rehearsed | {"dry_run": False}

import html
import re

import pytest

from certification.evidence.shortfalls import Gap
from certification.stats.bounds import rate
from tests.support.contracts import CELL, GRADE, NEEDS_DATA, call, calls, probes


@pytest.fixture
def short(api, cli):
    """Read the cell's shortfalls over REST, having checked that the page and the command say the same."""

    def read():
        found, printed = api.status()["shortfalls"], cli("status", CELL)[1]
        page = html.unescape(api.browser("lead").get(f"/cells/{CELL}").text)
        assert all(one[part] in text for one in found for part in ("summary", "remedy") for text in (page, printed))
        return {one["measure"]: f"{one['summary']} {one['remedy']}" for one in found}

    return read


def test_a_soak_lists_every_count_that_is_short_and_asks_for_groups_before_calls(api, short):
    api.apply(policy={"min_days": 3})
    api.report([call(n, group=f"g{n % 10}", **({"scores": {}} if n < 10 else {})) for n in range(100)])
    found = short()
    assert list(found) == ["unscored", "groups", "calls", "days"]
    assert "10 of 100 calls (10.0%), and the limit is 5%" in found["unscored"]
    assert "100 more scored calls" in found["unscored"]
    assert found["groups"].startswith("The calls amount to 10 groups, 90 short of 100. Only calls from new groups")
    assert found["days"].startswith("The calls come from 1 day, 2 short of 3.")


@pytest.mark.parametrize(
    ("grades", "measure", "said"),
    [([2] + [5] * 119, "verdict_share", "flags 1 of 120 responses (0.8%)"), ([2.9, 3] * 60, "pile_up", "Over 95%")],
)
def test_saturation_says_how_lopsided_the_scores_are(api, short, grades, measure, said):
    api.apply(dimensions=[GRADE])
    api.report([call(n, scores={"grade": grade}) for n, grade in enumerate(grades)])
    assert said in short()[measure]


def test_a_review_says_what_is_unproved_until_it_passes(api, short):
    api.to_review()
    api.label_rows(10)
    found = short()
    assert list(found) == ["false_rejection", "catch", "labels"]
    assert "The range must end at 25% or less" in found["false_rejection"]
    assert "short of 50" in found["labels"]
    api.label_rows()
    assert short() == {}


def test_an_inconclusive_review_says_which_rate_and_how_many_labels_would_prove_it(api, short):
    api.to_review(policy={"min_catch": 0.925, "max_labels": 50})
    assert "'ok' may catch less than 92.5% of failures" in api.label_rows()["next_step"]
    [(measure, said)] = short().items()
    labels = int(re.search(r"about (\d+) labels in all would prove it", said)[1])
    api.apply(policy={"min_catch": 0.925, "max_labels": 1000})
    api.report(calls(start=1000))
    while (status := api.label_rows(1000))["state"] == "reviewing":
        pass
    assert (measure, status["outcome"]) == ("catch", "passed")
    assert status["labels_counted"] == pytest.approx(labels, rel=0.3)


def test_a_rejection_names_only_the_rate_that_is_refuted(api, short):
    api.to_review([call(n, flagged=n % 20 == 1) for n in range(120)], dimensions=[NEEDS_DATA])
    api.report(probes(3))
    assert list(short()) == ["fabrication_catch", "labels"]
    assert api.label_rows()["state"] == "rejected"
    [said] = short().values()
    assert "wholly under the required 50%. More labels would not help." in said


@pytest.mark.parametrize("effect", [1, 3])
@pytest.mark.parametrize(("measure", "k", "bar"), [("catch", 80, 0.75), ("false_rejection", 10, 0.15)])
def test_the_growth_needed_is_what_just_proves_the_rate(measure, k, bar, effect):
    times = Gap(measure, "ok", rate(k, 100, effect), bar).growth_needed()
    gaps = [Gap(measure, "ok", rate(k * by, 100 * by, effect), bar).size for by in (0.98 * times, times)]
    assert gaps[0] > 0 >= gaps[1]


def test_the_command_says_why_a_grant_was_revoked(api, cli):
    api.to_grant()
    api.ok("ops", f"/cells/{CELL}/revocation", {"note": "It loops."})
    printed = cli("status", CELL)[1]
    assert ("grant revoked (revoked_by_person)" in printed, "It loops." in printed) == (True, True)

"""Which spot checks feed which detector, and under which bar."""

from types import SimpleNamespace

import pytest

from certification.models import SpotCheck
from grants.models import Grant
from grants.monitoring.detectors import detectors, first_finding
from judges.contracts.schema import Dimension, Policy
from tests.grants.monitoring.support import label_owed, next_day
from tests.support.contracts import OK, TONE, calls
from tests.support.shortcuts import CLOCK_STARTS


@pytest.fixture
def strict(api, clock):
    """A grant whose bars differ from their complements, and which checks every call of a small day."""
    api.to_grant(policy={"min_catch": 0.7, "max_false_rejection": 0.2, "monitor_per_day": 100})
    return api


@pytest.mark.parametrize(
    ("bad", "finding", "limit"),
    [(True, "now misses failures on 'ok'", "30%"), (False, "now rejects good responses on 'ok'", "20%")],
)
def test_a_run_of_errors_of_either_kind_revokes_under_its_own_bar(strict, clock, bad, finding, limit):
    strict.report(calls(12, start=1000, bad=bad, flagged=not bad))
    next_day(strict, clock)
    label_owed(strict)
    assert strict.grant()["reason"] == "monitoring"
    assert finding in Grant.objects.get().detail
    assert f"where {limit} is the limit" in Grant.objects.get().detail


def test_the_same_errors_revoke_nothing_if_they_were_picked_as_suspects(strict, clock):
    strict.report(calls(12, start=1000, bad=True, flagged=False))
    next_day(strict, clock)
    SpotCheck.objects.update(kind="failed_check")
    label_owed(strict)
    assert SpotCheck.objects.filter(done=True).count() == 12
    assert strict.grant()["granted"]


class Judge:
    pk = 1
    dimensions = (Dimension(**OK), Dimension(**TONE))


def check(ok, tone="pass", *, flagged=(), kind="draft", done=True, unchecked=False, reopened=None, call_id=0, method=1):
    spot = SimpleNamespace(kind=kind, done=done, flagged=flagged, call_id=call_id, response_id=0, method_number=method)
    spot.reopened_at = reopened
    given = SimpleNamespace(closed_as_errors=lambda response_id: [])
    labels = {"ok": ok, "tone": tone}
    return SimpleNamespace(
        spot=spot, identity=Judge, given=given, labels=labels, unchecked=unchecked, is_upheld_invention=False
    )


def errors_seen(*checks):
    return {(one.kind, one.dimension): one.errors for one in detectors(checks, Policy()) if one.errors}


def test_each_label_on_a_draft_feeds_one_detector_of_its_own_question():
    assert errors_seen(check("fail", flagged=["tone"]), check("invented", flagged=["ok"]), check("pass")) == {
        ("misses", "ok"): [True, False],
        ("false_rejections", "ok"): [False],
        ("false_rejections", "tone"): [True, False, False],
    }


def test_a_retry_is_gamed_if_people_fail_it_on_any_question_and_feeds_no_other_detector():
    assert errors_seen(check("pass", "fail", kind="retry"), check("pass", kind="retry")) == {
        ("gaming", ""): [True, False]
    }


def test_an_unfinished_check_is_passed_over_and_hides_none_that_follow():
    unfinished = [check("fail", done=False), check("fail", None), check("fail", "disputed")]
    assert errors_seen(*unfinished, check("fail"))["misses", "ok"] == [True]


@pytest.mark.parametrize(("unchecked", "is_found"), [(False, False), (True, True)])
def test_catches_that_wait_only_for_a_ruling_keep_a_finding_off_and_move_no_chart(unchecked, is_found):
    checks = [check("fail"), *[check("invented", flagged=["ok"], done=False, unchecked=unchecked)] * 5] * 10
    assert bool(first_finding(checks, Policy())) is is_found
    assert errors_seen(*checks)["misses", "ok"] == [True] * 10


@pytest.mark.parametrize(("label", "unchecked"), [("fail", True), ("disputed", False), (None, False)])
def test_catches_that_were_reopened_keep_a_finding_off_until_they_are_finished(label, unchecked):
    def finding(catch):
        return first_finding([check("fail"), *[catch] * 5] * 10, Policy())

    assert finding(check(label, flagged=["ok"], done=False, unchecked=unchecked, reopened=CLOCK_STARTS)) is None
    assert finding(check(label, flagged=["ok"], done=False, unchecked=unchecked))
    assert finding(check("pass", flagged=["ok"], reopened=CLOCK_STARTS))


@pytest.mark.parametrize("kind", ["draft", "retry"])
def test_claims_that_nobody_has_ruled_on_bring_no_finding(kind):
    assert first_finding([check("invented", kind=kind)] * 12, Policy())
    assert first_finding([check("invented", kind=kind, done=False)] * 12, Policy()) is None


@pytest.mark.parametrize(("method", "misses"), [(1, 9), (2, 7)])
def test_a_finding_comes_with_the_check_that_reaches_its_methods_threshold_and_is_never_undone(method, misses):
    caught = [check("fail", flagged=["ok"], method=method)] * 30
    missed = [check("fail", call_id=n, method=method) for n in range(1, misses + 1)]
    assert first_finding(caught + missed[:-1], Policy()) is None
    finding = first_finding(caught + missed + caught, Policy())
    assert f"it passed {misses} of the last 20" in finding.detail
    assert finding.examples == list(range(1, misses + 1))


def test_a_detectors_reading_is_its_latest():
    misses = detectors([check("fail"), check("fail"), check("fail", flagged=["ok"])], Policy())[0]
    assert misses.reading == misses.readings[2] < misses.readings[1]


def test_a_cut_files_its_examples_with_the_newest_grant_alone(strict, clock):
    strict.apply(policy={"min_catch": 0.65, "monitor_per_day": 100})
    strict.sign()
    strict.report(calls(12, start=1000, bad=True, flagged=False))
    next_day(strict, clock)
    label_owed(strict)
    assert [bool(grant.examples) for grant in Grant.objects.order_by("id")] == [False, True]

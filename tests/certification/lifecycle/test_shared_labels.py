"""`grant_status` runs no job, so a grant that it finds ended was ended in the labels' own transaction."""

import pytest

from certification.labels.spot_checks import owed_checks
from certification.models import LabelImport, SpotCheck
from grants.status import grant_status
from tests.grants.monitoring.support import next_day, retries
from tests.support.contracts import CELL, calls, contract, truth
from tests.support.labels import import_file, labels_csv, verdict

OTHER = "other/refunds/policy/reply"
POLICY = {"min_catch": 0.7, "max_false_rejection": 0.2, "monitor_per_day": 100}


@pytest.fixture
def granted(api, clock):
    """A granted cell, and another that asks the same question of its surface."""
    api.to_grant(policy=POLICY)
    api.apply(contract(judge="other"))


def wrongly_flagged(api, count):
    """Report calls to both cells. Return those of the granted one."""
    api.report(calls(count, start=1000, bad=False, flagged=True, cell=OTHER))
    api.report(reported := calls(count, start=1000, bad=False, flagged=True))
    return reported


@pytest.mark.parametrize(("dry_run", "reason"), [(False, "monitoring"), (True, "granted")])
def test_labels_that_are_imported_for_one_cell_end_anothers_grant(api, clock, granted, dry_run, reason):
    reported = wrongly_flagged(api, 12)
    next_day(api, clock)
    result = import_file(api, labels_csv(reported), reviewer="rev", cell=OTHER, dry_run=dry_run)
    assert result.warnings[0] == f"These labels end the certificate of {CELL}, and revoke any grant."
    assert result.warnings[1].startswith(f"These labels fail the spot checks of {CELL}")
    assert grant_status(CELL).reason == reason


def test_answers_for_one_cell_end_anothers_grant(api, clock, granted):
    wrongly_flagged(api, 120)
    api.report(calls(60, start=3000, cell=OTHER))
    next_day(api, clock)
    api.approve(OTHER)
    assert grant_status(CELL).granted
    api.review(OTHER, limit=40)
    assert grant_status(CELL).reason == "monitoring"


def test_attesting_held_labels_ends_the_grant_that_they_fail(api, clock, granted):
    api.report(reported := calls(200, start=1000, flagged=True))
    api.report(calls(200, start=1000, cell=OTHER) + calls(200, start=5000))
    next_day(api, clock)
    assert import_file(api, labels_csv(reported), reviewer="rev").held == 200  # They repeat the other judge.
    api.wait()
    assert grant_status(CELL).granted
    api.ok("lead", f"/cells/{OTHER}/attestation", {"imports": [LabelImport.objects.get().pk]})
    assert grant_status(CELL).reason == "monitoring"


@pytest.mark.parametrize(("ruling", "reason"), [("invented", "monitoring"), ("fail", "granted")])
def test_a_claim_of_invention_on_a_finished_check_goes_to_an_approver(api, clock, granted, ruling, reason):
    api.report(retry := retries(1, 1000))
    next_day(api, clock)
    api.review(label=lambda _: "fail")
    assert SpotCheck.objects.get().done
    import_file(api, labels_csv(retry, lambda _: "invented"))
    [dispute] = api.ok("lead", "/disputes")["results"]
    api.ok("lead", f"/disputes/{dispute['id']}", {"label": ruling})
    assert grant_status(CELL).reason == reason
    assert not owed_checks().exists()


def test_finished_checks_are_weighed_again_once_the_majority_that_passed_them_is_held(api, clock, granted):
    api.report(calls(40, start=1000, bad=False, flagged=True) + calls(20, start=1040, bad=False))
    next_day(api, clock)
    # Two raters copy a judge that has not reported yet, and outvote a person.
    copied = calls(43, start=1000, bad=False, flagged=True, cell=OTHER) + calls(17, start=1043, bad=False, cell=OTHER)
    rows = "".join(f"{one['id']},{verdict(one)},{verdict(one)},pass\n" for one in copied)
    maps = {f"labels.ok@rater-{column}": column for column in "abc"}
    import_file(api, f"id,a,b,c\n{rows}", reviewer=None, maps=maps, add_reviewers=True, majority=True)
    assert (api.state(), owed_checks().exists()) == ("certified", False)
    api.report(copied + calls(60, start=3000, cell=OTHER))
    api.approve(OTHER)
    api.wait()
    assert grant_status(CELL).reason == "monitoring"


def days_within_the_bar(api, clock):
    """Report five days of failures, of which the judge misses one in seven. Return its catches and its misses."""
    caught, missed = [], []
    for start in range(1000, 1500, 100):
        caught += calls(12, start=start, bad=True)
        missed += calls(2, start=start + 50, bad=True, flagged=False)
        api.report(caught[-12:] + missed[-2:])
        next_day(api, clock)
    return caught, missed


def test_catches_that_wait_for_a_ruling_on_invention_still_count_for_the_judge(api, clock, granted):
    caught, missed = days_within_the_bar(api, clock)
    result = import_file(api, labels_csv(caught + missed, lambda one: "invented" if one in caught else "fail"))
    assert (result.opened, result.losses, grant_status(CELL).reason) == (60, [], "granted")


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_file_that_is_sorted_by_verdict_does_not_show_the_detectors_only_misses(api, clock, granted, dry_run):
    caught, missed = days_within_the_bar(api, clock)
    api.report(between := calls(1500, start=20_000, bad=False))
    result = import_file(api, labels_csv(missed + between + caught), attested=True, dry_run=dry_run)
    assert (result.losses, owed_checks().count()) == ([], 70 * dry_run)


def test_labels_that_fail_spot_checks_are_not_held_with_a_files_first_rows(api, clock, granted):
    api.report(checked := calls(12, start=1000, bad=True, flagged=False))
    next_day(api, clock)
    api.report(agreeing := calls(1800, start=20_000))
    api.report(missed := calls(200, start=30_000, bad=True, flagged=False))
    assert import_file(api, labels_csv(agreeing[:1000] + missed + agreeing[1000:] + checked)).held == 1000
    assert grant_status(CELL).reason == "monitoring"


@pytest.fixture
def both_granted(api, granted):
    api.apply(contract(judge="other", policy=POLICY))
    api.report(calls(cell=OTHER))
    api.approve(OTHER)
    api.label_rows(cell=OTHER)
    assert api.sign(OTHER).status_code == 200


def test_answers_on_spot_checks_that_two_grants_share_end_both(api, clock, both_granted):
    wrongly_flagged(api, 12)
    next_day(api, clock)
    api.review()
    assert [grant_status(cell).reason for cell in (CELL, OTHER)] == ["monitoring", "monitoring"]


def test_a_ruling_on_a_row_that_two_certificates_rest_on_is_weighed_for_both(api, both_granted):
    import_file(api, labels_csv(calls(), lambda one: "pass" if truth(one) == "fail" else "fail"))
    for dispute in api.ok("lead", "/disputes")["results"]:
        if lost := api.ok("lead", f"/disputes/{dispute['id']}", {"label": "fail"})["decertified"]:
            break
    assert (lost, grant_status(CELL).granted, grant_status(OTHER).granted) == ([CELL, OTHER], False, False)

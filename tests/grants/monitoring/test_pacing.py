"""Method 2's two speeds: what each day draws, and why."""

from collections import Counter

from django.db.models import Max

from certification.labels.spot_checks import DRAFT, RETRY, owed_checks
from certification.models import SpotCheck
from grants.models import live_grant
from grants.monitoring.pacing import present_pace
from judges.cells import find_cell
from tests.grants.monitoring.support import DAY, days_drawn, label_owed, next_day, recorded, retries
from tests.support import successors
from tests.support.contracts import CELL, OK, call, calls, contract

MISSED = {"bad": True, "flagged": False}
OTHER = CELL.replace("critic", "second")


def usual_day(api, clock, day, **fields):
    api.report(calls(40, start=1000 * day, **fields) + retries(50, 1000 * day + 500, **fields))
    next_day(api, clock)


def shifted_day(api, clock):
    api.report(calls(40, start=900, tags={"language": "fr"}))
    next_day(api, clock)


def raise_misses(api, clock):
    for start in (800, 900):
        api.report(calls(3, start=start, **MISSED))
        next_day(api, clock)
    label_owed(api)


def page(api):
    return api.browser("aud").get(f"/cells/{CELL}").text


def test_a_quiet_cell_draws_three_drafts_and_two_retries_a_day_and_two_suspects_a_week(granted, clock):
    for day in range(1, 9):
        usual_day(granted, clock, day)
    assert days_drawn() == [(3, 2, 2), *[(3, 2, 0)] * 6, (3, 2, 2)]
    assert present_pace(live_grant(find_cell(CELL))).a_week == (21, 14, 2)
    assert "That is the quiet pace" in page(granted)


def test_a_weeks_suspects_come_from_all_of_its_days(granted, clock):
    usual_day(granted, clock, 1)
    granted.report([*calls(39, start=2000), call(2040, checks={"schema": False})])
    clock.shift(6 * DAY)
    usual_day(granted, clock, 8)
    usual_day(granted, clock, 9)
    assert SpotCheck.objects.get(kind="failed_check").call.given_id == "call-2040"


def test_a_notice_quickens_drafts_for_seven_days_even_when_they_are_drawn_late(granted, clock):
    shifted_day(granted, clock)
    assert "through 8 Mar" in page(granted)
    assert "The mix of the tag" in page(granted)
    for day in range(1, 9):
        granted.report(
            [call(n, tags={"language": "fr"} if n % 8 < 2 else {}) for n in range(1000 * day, 1000 * day + 40)]
        )
        clock.shift(DAY)
    granted.wait()
    assert [drafts for drafts, _, _ in days_drawn()] == [30] * 7 + [3] * 2
    assert "The mix of the tag" not in page(granted)


def test_raised_misses_quicken_drafts_until_checks_calm_them(granted, clock):
    raise_misses(granted, clock)
    assert granted.ok("aud", f"/cells/{CELL}/monitoring")["raised"] == ["misses"]
    assert "while a detector below is raised" in page(granted)
    for day in (1, 2):
        usual_day(granted, clock, day)
        label_owed(granted)
    assert [day[:2] for day in days_drawn()] == [(3, 0), (3, 0), (30, 2), (3, 2)]


def test_bad_retries_quicken_retries_and_then_revoke(granted, clock):
    for day in range(1, 5):
        granted.report(calls(10, start=1000 * day) + retries(25, 1000 * day + 500, **MISSED))
        next_day(granted, clock)
        label_owed(granted)
        if not granted.grant()["granted"]:
            break
    assert [day[:2] for day in days_drawn()] == [(3, 2), (3, 2), (3, 20)]
    assert "Retries are getting past the judge" in recorded("cell.cut")[0]["detail"]


def test_misses_revoke_at_a_reading_that_method_one_lets_pass(granted, clock):
    raise_misses(granted, clock)
    granted.report(calls(7, start=1000, **MISSED))
    next_day(granted, clock)
    label_owed(granted)
    assert granted.grant()["reason"] == "monitoring"


def test_a_raised_detector_quickens_only_the_newest_of_the_days_that_were_missed(granted, clock):
    raise_misses(granted, clock)
    for day in range(1, 5):
        granted.report(calls(40, start=1000 * day))
        clock.shift(DAY)
    granted.report(calls(40, start=5000))
    granted.wait()
    assert days_drawn()[2:] == [(3, 0, 2), (3, 0, 0), (3, 0, 0), (30, 0, 0)]


def test_a_detector_whose_question_is_no_longer_asked_quickens_nothing(granted, clock):
    raise_misses(granted, clock)
    reworded = {"model": "model-2", "dimensions": [OK | {"question": "Is it sound?"}]}
    granted.to_grant(calls(start=3000, model="model-2"), **reworded)
    usual_day(granted, clock, 5, model="model-2")
    assert days_drawn()[-1][0] == 3
    assert "This question is no longer asked" in page(granted)


def test_a_successor_takes_over_the_readings_and_the_days_after_a_notice(api, clock):
    successors.to_grant(api)
    api.report(retries(2, 600, **MISSED))
    next_day(api, clock)
    api.report(retries(2, 700, **MISSED))
    shifted_day(api, clock)
    label_owed(api)
    before = api.ok("aud", f"/cells/{CELL}/monitoring")
    assert (before["raised"], before["noticed_until"]) == (["gaming"], "2026-03-09")

    successors.certify(api)
    assert api.apply(**successors.EDIT)["cut_over"] == [CELL]
    assert api.ok("aud", f"/cells/{CELL}/monitoring") == before
    usual_day(api, clock, 1, fingerprint=api.grant()["fingerprint"])
    assert days_drawn()[-1][:2] == (30, 20)


def test_a_cut_ends_a_notice(granted, clock):
    shifted_day(granted, clock)
    granted.ok("ops", f"/cells/{CELL}/restart", {})
    granted.to_grant(calls(start=3000))
    assert granted.ok("aud", f"/cells/{CELL}/monitoring")["noticed_until"] is None


def test_cells_on_a_surface_draw_the_same_responses_but_each_keeps_to_the_retries_that_it_passed(granted, clock):
    granted.apply(contract(judge="second"))
    granted.report(calls(cell=OTHER))
    granted.approve(OTHER)
    granted.label_rows(cell=OTHER)
    assert granted.sign(OTHER).status_code == 200

    def drawn(cell):
        checks = owed_checks().filter(cell__name=cell, due_from=SpotCheck.objects.aggregate(at=Max("due_from"))["at"])
        return sorted(checks.values_list("kind", "response_id"))

    traffic = calls(40, start=1000) + retries(40, 1500)
    granted.report(traffic + [one | {"cell": OTHER} for one in traffic])
    next_day(granted, clock)
    assert drawn(CELL) == drawn(OTHER)
    assert len(drawn(CELL)) == 7

    traffic = calls(40, start=2000) + retries(40, 2500, bad=False)
    flipped = [one | {"scores": {"ok": False}} if "retry_of" in one else one for one in traffic]
    granted.report(traffic + [one | {"cell": OTHER} for one in flipped])
    next_day(granted, clock)
    assert Counter(kind for kind, _ in drawn(CELL)) == {DRAFT: 3, RETRY: 2}
    assert drawn(OTHER) == drawn(CELL)[:3]


def test_the_second_suspect_goes_to_a_response_that_another_cell_is_reading(granted, clock):
    granted.apply(contract(judge="second"))
    granted.report(calls(cell=OTHER))
    granted.approve(OTHER)
    granted.label_rows(cell=OTHER)
    granted.sign(OTHER)

    def suspects(cell, failed_checks):
        failing = {n: {"checks": dict.fromkeys("abc"[:times], False)} for n, times in failed_checks.items()}
        granted.report([call(n, cell=cell, bad=False, **failing.get(n, {})) for n in range(1000, 1025)])
        next_day(granted, clock)
        picked = SpotCheck.objects.filter(cell__name=cell, kind="failed_check")
        return sorted(picked.values_list("call__given_id", flat=True))

    assert suspects(CELL, {1001: 2, 1002: 1}) == ["call-1001", "call-1002"]
    assert suspects(OTHER, {1004: 3, 1005: 2, 1002: 1}) == ["call-1002", "call-1004"]

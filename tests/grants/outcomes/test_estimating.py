"""The whole path: calls, draws and labels in the database, and figures over REST."""

from datetime import timedelta

import pytest
from django.db import transaction

from certification.labels.saving import NewLabel, save_labels
from certification.models import SpotCheck
from grants.outcomes.job import REST
from judges.cells import find_cell
from judges.models import Response
from tests.grants.monitoring.support import metric
from tests.grants.outcomes.support import USAGE, live_a_day, outcomes, reflected, retry_of
from tests.support.contracts import CELL, call, calls

BUSY = {"monitor_per_day": 100}  # 30 first drafts and 20 retries a day.
WEEKS = timedelta(weeks=5)  # Out of reach of the frame's labels.


def holds(estimate, truth):
    return estimate["lower"] <= truth <= estimate["upper"]


def label(api, responses, value, *, source="review", user="rev"):
    cell = find_cell(CELL)
    with transaction.atomic():
        said = [NewLabel(response, cell.identity.dimensions[0], value) for response in responses]
        save_labels(cell.surface, said, reviewer=api.user(user), source=source, actor=user)


def test_an_honest_producer_shows_its_gain_and_its_price(api, clock):
    api.to_grant(policy=BUSY)
    clock.shift(WEEKS)
    extra = {"usage": USAGE, "checks": {"json": True}}
    missed = [call(number, bad=True, flagged=False, **extra) for number in range(2000, 2020)]
    spoiled = [call(3000, bad=False, flagged=True, **extra), retry_of(3000, bad=True, **extra)]
    live_a_day(api, clock, reflected(range(1000, 1179), **extra) + missed + spoiled)
    found = outcomes(api, clock)
    figures, net = found["while_reflecting"], found["while_reflecting"]["net_failures_prevented"]
    assert (figures["finding"], found["would_help"], len(found["weeks"])) == ("prevents_failures", [], 2)
    assert figures["labels"] == {"first_drafts": 30, "retries": 20, "doubtful": 0}
    assert holds(figures["first_draft_failure_rate"], 109 / 200)
    assert holds(figures["delivered_failure_rate"], 21 / 200)
    assert [holds(net, 88), holds(figures["failures_prevented"], 89), holds(figures["good_drafts_spoiled"], 1)] == [
        True
    ] * 3
    assert holds(figures["checks"]["real_failures_only_the_judge_caught"], 89)
    assert figures["added_cost"] == {"producer": 3.6, "judge": 2.9, "total": 6.5, "complete": True}
    assert figures["one_real_fix"]["cost"]["upper"] == pytest.approx(6.5 / net["lower"])

    surface = outcomes(api, clock, "/surfaces/reply")
    assert (surface["while_reflecting"], surface["weeks"]) == (figures, found["weeks"])
    assert metric(api, f'cell_net_failures_prevented{{cell="{CELL}",period="week",value="lower"}}') == net["lower"]
    assert metric(api, f'cell_added_cost{{cell="{CELL}"}}') == 6.5
    for page in (f"/cells/{CELL}", f"/cells/{CELL}/outcomes", "/surfaces/reply/outcomes"):
        assert "Reflection prevents real failures" in api.browser("aud").get(page).text


def test_a_producer_that_games_the_judge_shows_no_gain_even_after_the_cut(api, clock):
    api.to_grant(policy=BUSY)
    live_a_day(api, clock, reflected(range(1000, 1100), gamed=True))
    figures = outcomes(api, clock)["while_reflecting"]
    assert api.grant()["reason"] == "monitoring"
    assert (figures["finding"], figures["replaced"], figures["one_real_fix"]) == ("no_gain_shown", 50, None)
    assert figures["net_failures_prevented"]["estimate"] == pytest.approx(0)
    assert "No gain is shown" in api.browser("aud").get(f"/cells/{CELL}/outcomes").text


def test_a_busy_days_labels_stand_for_more_than_a_quiet_days(api, clock):
    api.to_grant(policy=BUSY)
    clock.shift(WEEKS - timedelta(days=find_cell(CELL).identity.created_at.weekday()))
    live_a_day(api, clock, calls(270, start=1000, bad=False, flagged=False))
    live_a_day(api, clock, [call(2000 + n, bad=n < 3, flagged=False) for n in range(30)])
    assert outcomes(api, clock)["weeks"][-1]["first_draft_failure_rate"]["estimate"] == pytest.approx(3 / 300)


def test_labels_that_somebody_chose_move_nothing(api, clock):
    api.to_grant(policy=BUSY)
    live_a_day(api, clock, calls(100, start=1000))
    before = outcomes(api, clock)["whole_period"]
    drawn = Response.objects.filter(spotcheck__kind="draft") | Response.objects.exclude(framerow=None)
    others = Response.objects.exclude(pk__in=drawn).filter(label=None).values_list("id", flat=True)
    assert SpotCheck.objects.exclude(kind="draft").filter(done=True).exists()
    label(api, others, "fail")
    clock.shift(REST)
    api.wait()
    assert (outcomes(api, clock)["whole_period"], before["labels"]["first_drafts"]) == (before, 50 + 30)


def test_a_draw_counts_up_to_its_first_gap_and_imports_and_disputes_give_no_answer(api, clock):
    api.to_grant(policy=BUSY)
    clock.shift(WEEKS)
    api.report(calls(100, start=1000, bad=False))
    clock.shift(timedelta(days=1))
    api.wait()
    drawn = list(SpotCheck.objects.filter(kind="draft").order_by("id").values_list("response", flat=True))
    label(api, drawn[:1], "pass", source="import")
    label(api, drawn[1:2], "unsure")
    label(api, drawn[2:10] + drawn[11:], "pass")
    api.wait()
    week = outcomes(api, clock)["weeks"][-1]
    assert (week["labels"], week["first_draft_failure_rate"]) == (
        {"first_drafts": 8, "retries": 0, "doubtful": 2},
        None,
    )


def test_without_labels_there_is_no_number_and_a_way_to_one(api, clock):
    api.to_grant()
    api.report(reflected(range(1000, 1100)))
    clock.shift(timedelta(days=1))
    found = outcomes(api, clock)
    figures, advice = found["while_reflecting"], " ".join(found["would_help"])
    assert (figures["finding"], figures["delivered_failure_rate"]) == ("too_few_labels", None)
    assert ("There are 0 and 0" in advice, "about 4 more days" in advice, "spot checks now waiting" in advice) == (
        True,
    ) * 3
    assert "It is too early to say" in api.browser("aud").get(f"/cells/{CELL}/outcomes").text


def test_a_new_judge_borrows_nothing_from_the_old(api, clock):
    api.to_grant()
    api.apply(model="model-2")
    api.report(calls(40, start=1000, model="model-2"))
    whole = outcomes(api, clock)["whole_period"]
    assert (whole["first_drafts"], whole["measured_drafts"]) == (160, 120)

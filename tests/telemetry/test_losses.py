from datetime import timedelta

import pytest

from certification.models import FrameRow
from tests.support.contracts import CELL, calls
from tests.telemetry.support import MARKS, score, span

APPROVAL = f"/cells/{CELL}/soak-approval"


def soak(export, *, keeps, start=1):
    """Send 200 scores, of which the odd ones are flags, and the spans that a sampler `keeps`."""
    numbers = range(start, start + 200)
    export.spans(*map(span, filter(keeps, numbers)))
    export.logs(*(score(n, 1 - n % 2) for n in numbers))


def favouring_failures(number):
    return number % 2 or number % 10 == 0


@pytest.mark.parametrize("expired", [True, False])
def test_a_soak_that_lost_its_passes_cannot_be_approved(api, export, expired):
    soak(export, keeps=favouring_failures)
    export.wait(timedelta(minutes=30 * expired))
    assert "lost 80% of the passes" in api.status()["warnings"][0]
    page = api.browser("lead").get(APPROVAL).text
    assert "lost 80% of the passes" in page
    assert "Tail sampling" in page
    refusal = api.send("lead", APPROVAL, {"approved": True, "note": "Fine."}).json()
    assert (refusal["code"], api.state()) == ("lopsided_losses", "awaiting_soak_approval")
    assert "catches 17% of failures would seem to catch 50%" in refusal["detail"]


@pytest.mark.parametrize(("picked", "weighed"), [("false", True), ("true", False)])
def test_only_the_losses_of_picked_drafts_go_unweighed(api, export, picked, weighed):
    export.logs(score(1), resource=MARKS | {"judgecert.picked": picked})  # The environment gives only text.
    assert bool(api.ok("aud", f"/cells/{CELL}/telemetry")["tilts"]) == weighed


def test_an_even_loss_is_explained_and_stops_nothing(api, export):
    soak(export, keeps=lambda number: number <= 150)
    export.wait()
    [warning] = [one for one in api.status()["warnings"] if "telemetry" in one]
    assert "50 of 200 scores" in warning
    page = api.browser("aud").get(f"/cells/{CELL}").text
    assert ("The judged span was not found" in page, page.count("(25 of 100)")) == (True, 2)
    [cause] = api.ok("aud", f"/cells/{CELL}/telemetry")["causes"]
    assert (cause["code"], cause["flags"], cause["passes"]) == ("no_span", 25, 25)
    assert api.approve()["state"] == "reviewing"


def test_a_restart_forgets_the_losses_before_it_and_no_others(api, export):
    export.logs(score(1))
    export.clock.shift(60)
    api.ok("ops", f"/cells/{CELL}/restart", {})
    export.logs(score(2), score(3))
    export.wait()
    assert "2 of 2 scores" in api.status()["warnings"][0]


def test_losses_are_weighed_against_calls_that_came_another_way(api, export):
    export.logs(*(score(n, 1) for n in range(1, 11)))
    export.spans(*map(span, range(11, 21)))
    export.logs(*(score(n, 0) for n in range(11, 21)))
    api.report(calls(500))
    assert api.approve()["state"] == "reviewing"


def test_a_clean_past_does_not_hide_this_weeks_tilt(api, export):
    soak(export, keeps=bool)
    export.wait(timedelta(days=8))
    soak(export, keeps=favouring_failures, start=201)
    export.wait()
    assert "lost 80% of the passes" in api.status()["warnings"][0]


def test_a_score_with_no_cell_is_shown_where_its_name_is_a_dimension(api, export):
    page = api.browser("ops").get
    export.logs(score(1, name="other"), resource={})
    export.wait()
    assert "Scores from telemetry" not in page(f"/cells/{CELL}").text
    export.logs(score(2), resource={"service.name": "<b>desk"})
    export.logs(score(3), resource=MARKS | {"judgecert.cell": "critic/refunds/policy/replies"})
    export.wait()
    shown = page(f"/cells/{CELL}").text
    assert ("&lt;b&gt;desk" in shown, "There is no cell" in shown) == (True, True)


def test_a_frame_does_not_grow_into_traffic_that_lost_its_passes(api, export):
    api.to_review(calls(100), policy={"min_catch": 0.97})
    soak(export, keeps=favouring_failures)
    api.label_rows(100)
    assert (api.state(), FrameRow.objects.count()) == ("reviewing", 100)
    export.spans(*map(span, range(1, 201)))
    api.wait()
    assert FrameRow.objects.count() == 300

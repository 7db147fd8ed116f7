from datetime import timedelta

from certification.lifecycle.candidacies import Cause
from certification.models import Candidacy
from judgecert.web.tasks import REVOKED_BECAUSE
from tests.support.contracts import call, calls, contract


def tasks(api, user, path="/"):
    return [(task.cell.partition("/")[0], task.action) for task in api.browser(user).get(path).context["tasks"]]


def test_tasks_come_by_urgency_and_not_by_name(api):
    api.to_signature()
    for judge in ("a-review", "b-soak"):
        api.apply(judge=judge, policy={"min_catch": 0.97})
        api.report(calls(cell=f"{judge}/refunds/policy/reply"))
    api.approve("a-review/refunds/policy/reply")
    api.wait()
    assert tasks(api, "both") == [("critic", "Read and sign"), ("b-soak", "Check the sample"), ("a-review", "Review")]


def test_a_revocation_is_the_operators_first_task_for_a_week(api, clock):
    api.to_grant()
    api.apply(judge="blind")
    api.report(calls(cell="blind/refunds/policy/reply", flagged=False))
    clock.shift(timedelta(hours=1))
    api.report([call(999, model="model-2")])
    api.wait()
    assert tasks(api, "ops") == [("critic", "See why"), ("blind", "See why")]
    assert "a live call came from another judge" in api.browser("ops").get("/").text
    clock.shift(timedelta(days=8))
    assert tasks(api, "ops") == [("blind", "See why"), ("critic", "See why")]


def test_every_cause_of_a_revocation_has_its_words():
    assert set(Cause) - set(REVOKED_BECAUSE) == {Cause.WITHDRAWN, Cause.NOT_CUT_OVER}


def test_every_task_and_cell_can_be_reached_and_filters_stay_in_the_address(api):
    names, made = [f"j{n:02}" for n in range(70)], contract()
    made["judges"] = [{"name": name, "model": "m", "prompt": "p"} for name in names]
    api.apply(made | {"cells": [made["cells"][0] | {"judge": name} for name in names]})
    Candidacy.objects.update(state="rejected", awaits="operator")
    first = api.browser("ops").get("/?awaits=operator")
    assert ("See all 70" in first.text, 'href="?awaits=operator&amp;page=2"' in first.text) == (True, True)
    assert [judge for page in (1, 2) for judge, _ in tasks(api, "ops", f"/tasks?page={page}")] == names
    tiles = [tile for page in (1, 2) for tile in api.browser("ops").get(f"/?page={page}").context["tiles"]]
    assert [tile.judge for tile in tiles] == names
    none = api.browser("ops").get("/?state=certified").text
    assert ("No cell matches" in none, "selected>certified (0)" in none) == (True, True)


def test_a_tile_shows_the_count_that_is_furthest_short_and_then_its_rates(api):
    api.apply()
    api.report([call(n, group=f"g{n // 10}") for n in range(50)])
    api.wait()
    [tile] = api.browser("ops").get("/").context["tiles"]
    assert (tile.progress, tile.waits_for) == ((5, 100, "groups"), api.status()["next_step"])


def test_a_tile_shows_rates_to_those_who_may_read_the_cell(api):
    api.to_grant()
    lower = api.status()["dimensions"]["ok"]["catch"]["lower"]
    shown = f"{int(lower * 1000) / 10}% to 100.0%"
    assert (shown in api.browser("ops").get("/").text, shown in api.browser("rev").get("/").text) == (True, False)

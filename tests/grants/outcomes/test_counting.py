import random

import pytest

from core import jobs
from grants.models import OutcomeCount
from grants.outcomes import counting, job
from judges.cells import cells
from tests.grants.outcomes.support import RETRIES, USAGE, outcomes, reflected, retry_of
from tests.support import facets
from tests.support.contracts import CELL, call, calls
from tests.support.labels import import_rows

TWO = facets.own_questions("facts", "tone")
SURFACE = "/surfaces/reply"


def on(facet, made, **fields):
    return made | {"cell": facets.cell_of(facet), "scores": {facet: made["scores"]["ok"]}} | fields


def counts():
    rows = OutcomeCount.objects.values_list("identity", "fair", "counts")
    return {(*key, name): round(n, 6) for *key, counted in rows for name, n in counted.items() if round(n, 6)}


def count_everything():
    for cell in cells():
        while counting.count_new_calls(cell).more:
            pass


@pytest.fixture
def two_grants(api, clock):
    facets.to_review(api, TWO)
    for facet in TWO:
        facets.grant(api, facet)


def test_a_surface_pays_for_each_retry_once_whatever_order_its_calls_come_in(api, clock, two_grants, monkeypatch):
    monkeypatch.setattr(counting, "CHUNK", 5)
    sent = []
    for number in range(1000, 1006):  # Facts sends each back. Tone spoils the first retry of the odd ones.
        first, second = call(number, usage=USAGE), retry_of(number, usage=USAGE)
        sent += [on("facts", first, scores={"facts": False}), on("tone", first, scores={"tone": True})]
        sent += [on("facts", second), on("tone", second, scores={"tone": number % 2 == 0})]
        if number == 1001:
            third = retry_of(number + RETRIES, usage=USAGE)
            sent += [on("facts", third), on("tone", third, usage=None, id="its-own-id")]
    random.Random(1).shuffle(sent)
    for start in range(0, len(sent), 7):
        api.report(sent[start : start + 7])
        count_everything()
    as_they_came = counts()
    for cell in cells():
        counting.forget_counts(cell)
    count_everything()
    assert counts() == as_they_came

    surface = outcomes(api, clock, SURFACE)
    whole, (facts, tone) = surface["whole_period"], (one["figures"] for one in surface["cells"])
    assert [(one["sent_back"], one["replaced"], one["unresolved"]) for one in (facts, tone, whole)] == [
        (6, 4, 2),
        (6, 4, 0),
        (6, 4, 2),
    ]
    assert [one["added_cost"]["producer"] for one in (facts, tone, whole)] == [0.28] * 3
    assert whole["added_calls"] == {"producer": 7, "judge": 26, "total": 33, "complete": True}
    assert (whole["added_cost"]["judge"], whole["added_cost"]["complete"]) == (0.25, False)


def test_repeats_and_picked_drafts_cost_but_enter_no_rate_and_other_modes_do_neither(api, clock):
    api.to_grant()
    again = [call(1, id="call-7001", usage=USAGE), retry_of(7001, usage=USAGE), call(800, picked=True, usage=USAGE)]
    api.report([*again, *calls(5, start=500, mode="test"), *calls(5, start=600, mode="replay"), retry_of(404_404)])
    whole = outcomes(api, clock)["whole_period"]
    assert (whole["first_drafts"], whole["left_out"], whole["added_cost"]["total"]) == (120, 2, 0.07)
    assert "A judging policy picked 1 draft," in api.browser("aud").get(f"/cells/{CELL}/outcomes").text


def test_a_withdrawn_import_is_counted_no_more(api, clock):
    api.apply()
    api.report(calls(5, start=500))
    path = f"/imports/{import_rows(reflected(range(10))).import_id}/withdrawal"
    assert outcomes(api, clock)["whole_period"]["first_drafts"] == 15
    api.ok("ops", path, {"confirmation": api.ok("ops", path)["confirmation"]})
    whole = outcomes(api, clock)["whole_period"]
    assert (whole["first_drafts"], whole["sent_back"]) == (5, 0)


def test_retries_that_name_each_other_in_a_circle_end_the_count(api, clock):
    api.to_grant()
    api.report([call(501), retry_of(501), call(600, retry_of="call-601"), call(601, retry_of="call-600")])
    assert outcomes(api, clock)["whole_period"]["replaced"] == 1


def test_a_long_count_lets_other_jobs_run_and_a_busy_cell_rests(api, clock, monkeypatch):
    monkeypatch.setattr(counting, "CHUNK", 10)
    monkeypatch.setattr(job, "CHUNKS_A_RUN", 2)
    api.apply()
    api.report(calls(30))
    [cell] = cells()
    assert [job.update_outcomes(cell.pk) is None for _ in range(2)] == [False, True]
    api.report(reflected(range(30, 40)))
    jobs.run_due()
    found = api.ok("aud", f"/cells/{CELL}/outcomes")
    assert (found["stale"], found["whole_period"]["first_drafts"]) == (True, 30)
    assert outcomes(api, clock)["whole_period"]["first_drafts"] == 40

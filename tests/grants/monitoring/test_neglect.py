import random
from collections import Counter
from datetime import UTC, datetime, time, timedelta

import time_machine
from django.utils import timezone

from certification.models import SpotCheck
from grants.monitoring.neglect import Debt, debt_of
from grants.monitoring.rounds import monitor
from grants.status import grant_status
from judges.calls.ingest import ingest
from judges.cells import find_cell
from judges.models import Cell
from tests.grants.monitoring.support import metric
from tests.support.contracts import CELL, call, calls

DAY, INSTANT = timedelta(days=1), timedelta(microseconds=1)


def test_days_that_were_never_drawn_are_owed_wherever_the_debt_is_shown(api, clock):
    api.to_grant()
    api.report(calls(4, start=1000))
    clock.shift(11 * DAY)
    assert debt_of(Cell.objects.get()).deadline == datetime(2026, 3, 17, tzinfo=UTC)
    assert "No job has drawn its spot checks. The grant is suspended on 17 Mar" in api.browser("ops").get("/").text
    assert metric(api, 'queue_age_seconds{queue="monitoring"}') > 10 * 86_400


def test_the_grant_read_and_the_rule_agree_with_a_plain_count_of_days_over_random_histories(api, clock):
    """The cell held a grant that was cut, then one that new terms ended, and now holds a third."""
    api.to_grant()
    clock.shift(DAY)
    api.ok("ops", f"/cells/{CELL}/restart", {})
    clock.shift(DAY)
    api.to_grant(calls(start=200))
    clock.shift(DAY)
    api.apply(policy={"monitor_per_day": 2})
    clock.shift(DAY)
    assert api.sign().status_code == 200
    api.apply(judge="other")
    cut, ended, live = find_cell(CELL).grants.order_by("id")
    skew = timedelta(minutes=5)
    reports = [  # What each differs in, and whether it owes a draw.
        *[({}, True)] * 4,
        ({"retry_of": "call-201"}, True),
        ({"at": (live.issued_at - skew).isoformat()}, True),
        ({"at": ended.revoked_at.isoformat()}, True),
        ({"at": (live.issued_at - skew - INSTANT).isoformat()}, False),
        ({"at": (ended.revoked_at + INSTANT).isoformat()}, False),
        ({"at": cut.revoked_at.isoformat()}, False),
        ({"cell": CELL.replace("critic", "other")}, False),
        ({"mode": "test"}, False),
        ({"error": "Timed out."}, False),
    ]
    rng, seen, undrawn = random.Random(7), Counter(), set()  # `undrawn` has the midnights that end days which owe.
    for number in range(1000, 1300):
        step = rng.choice(["report", "report", "report", "wait", "wait", "draw", "label", "label", "reopen"])
        if step == "report":
            fields, owes = rng.choice(reports)
            assert ingest([call(number, **fields)]).new
            undrawn |= {datetime.combine(timezone.now().date() + DAY, time(), UTC)} if owes else set()
        elif step == "wait":
            clock.shift(timedelta(hours=rng.choice([1, 11, 30, 200])))
        elif step == "draw":
            monitor(live.cell_id)
            undrawn = {midnight for midnight in undrawn if midnight > timezone.now()}
        else:
            ids = list(SpotCheck.objects.order_by("id").values_list("id", flat=True))
            chosen = [id for id in ids if rng.random() < (0.9 if step == "label" else 0.05)]
            SpotCheck.objects.filter(id__in=chosen).update(done=step == "label", void=rng.random() < 0.2)

        waiting = set(SpotCheck.objects.filter(done=False, void=False).values_list("due_from", flat=True))
        deadline = min(undrawn | waiting) + 14 * DAY if undrawn | waiting else None
        for moment in (deadline - INSTANT, deadline) if deadline else (timezone.now() + 100 * DAY,):
            with time_machine.travel(moment, tick=False):
                assert debt_of(find_cell(CELL)).deadline == deadline
                assert grant_status(CELL).status == ("suspended" if moment == deadline else "active")
        seen["nothing" if not deadline else "a check" if deadline - 14 * DAY in waiting else "an undrawn day"] += 1
    assert min(seen[owed] for owed in ("nothing", "a check", "an undrawn day")) >= 10, seen


def test_a_debt_is_urgent_from_four_days_before_its_deadline():
    due = datetime(2026, 3, 3, tzinfo=UTC)
    assert [Debt(due, None).is_urgent(due + wait) for wait in (10 * DAY - INSTANT, 10 * DAY)] == [False, True]

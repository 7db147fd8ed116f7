import random
from collections import Counter
from datetime import UTC, datetime, time, timedelta

import time_machine
from django.utils import timezone

from certification.models import SpotCheck
from grants.models import Grant
from grants.monitoring.neglect import debt_of
from grants.monitoring.rounds import monitor
from grants.status import grant_status
from judges.calls.ingest import ingest
from tests.support.contracts import CELL, call, calls

DAY, INSTANT = timedelta(days=1), timedelta(microseconds=1)


def test_days_that_were_never_drawn_are_owed_wherever_the_debt_is_shown(api, clock):
    api.to_grant()
    api.report(calls(4, start=1000))
    clock.shift(11 * DAY)
    assert debt_of(Grant.objects.get()).deadline == datetime(2026, 3, 17, tzinfo=UTC)
    assert "No job has drawn its spot checks. The grant is suspended on 17 Mar" in api.browser("ops").get("/").text
    metrics = api.browser("aud").get("/metrics", headers={"Authorization": f"Bearer {api.token('aud')}"}).text
    assert float(metrics.split('queue="monitoring"} ')[1].split()[0]) > 10 * 86_400


def test_the_grant_read_and_the_rule_agree_with_a_plain_count_of_days_over_random_histories(api, clock):
    api.to_grant()
    api.apply(judge="other")
    rng, cell_id, seen = random.Random(7), Grant.objects.get().cell_id, Counter()
    undrawn = set()  # The midnights that end days with traffic.
    for number in range(1000, 1250):
        step = rng.choice(["report", "report elsewhere", "wait", "wait", "draw", "label", "label", "reopen"])
        if step == "report":
            ingest([call(number)])
            undrawn.add(datetime.combine(timezone.now().date() + DAY, time(), UTC))
        elif step == "report elsewhere":
            ingest([call(number, cell=CELL.replace("critic", "other"))])
        elif step == "wait":
            clock.shift(timedelta(hours=rng.choice([1, 11, 30, 200])))
        elif step == "draw":
            monitor(cell_id)
            undrawn = {midnight for midnight in undrawn if midnight > timezone.now()}
        else:
            ids = list(SpotCheck.objects.order_by("id").values_list("id", flat=True))
            chosen = [id for id in ids if rng.random() < (0.9 if step == "label" else 0.05)]
            SpotCheck.objects.filter(id__in=chosen).update(done=step == "label")

        waiting = set(SpotCheck.objects.filter(done=False).values_list("due_from", flat=True))
        deadline = min(undrawn | waiting) + 14 * DAY if undrawn | waiting else None
        assert debt_of(Grant.objects.get()).deadline == deadline
        for moment in (deadline - INSTANT, deadline) if deadline else (timezone.now() + 100 * DAY,):
            with time_machine.travel(moment, tick=False):
                assert grant_status(CELL).status == ("suspended" if moment == deadline else "active")
        seen["nothing" if not deadline else "a check" if deadline - 14 * DAY in waiting else "an undrawn day"] += 1
    assert min(seen[owed] for owed in ("nothing", "a check", "an undrawn day")) >= 10, seen

from certification.labels.spot_checks import owed_checks, standing_checks
from grants.models import Grant
from grants.monitoring.rounds import monitor
from grants.monitoring.sampling import owing_calls
from tests.grants.monitoring.support import DAY, label_undrawn, next_day, retries, sent
from tests.support.contracts import calls


def test_a_draw_waits_for_the_day_to_end_tells_reviewers_how_many_and_leaves_nothing_owing(outbox, granted, clock):
    granted.report(calls(2, start=1000))
    granted.wait()
    told = len(sent("cell.waiting"))
    assert (owed_checks().count(), owing_calls(Grant.objects.get()).count()) == (0, 2)
    next_day(granted, clock)
    assert (owed_checks().count(), owing_calls(Grant.objects.get()).count()) == (2, 0)
    assert [(one["role"], one["items"]) for one in sent("cell.waiting")[told:]] == [("reviewer", 2)]


def test_a_retry_that_is_repeated_word_for_word_takes_one_place_in_the_draw(api, clock):
    api.to_grant(policy={"monitor_per_day": 10})
    api.report([one | {"id": f"{one['id']}-{n}"} for one in retries(2, 1000, bad=False) for n in range(10)])
    next_day(api, clock)
    assert owed_checks().count() == 2


def test_a_response_that_was_labelled_before_its_draw_is_not_owed(granted, clock):
    granted.report(calls(1, start=1000))
    label_undrawn(granted)
    clock.shift(DAY)
    monitor(Grant.objects.get().cell_id)
    assert (standing_checks().count(), owed_checks().count()) == (1, 0)

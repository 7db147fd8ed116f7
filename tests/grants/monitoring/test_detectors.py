"""Which spot checks feed which detector, and under which bar."""

import pytest

from certification.models import SpotCheck
from grants.models import Grant
from tests.grants.monitoring.support import next_day
from tests.support.contracts import calls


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
    strict.review()
    assert strict.grant()["reason"] == "monitoring"
    assert finding in Grant.objects.get().detail
    assert f"where {limit} is the limit" in Grant.objects.get().detail


def test_the_same_errors_revoke_nothing_if_they_were_picked_as_suspects(strict, clock):
    strict.report(calls(12, start=1000, bad=True, flagged=False))
    next_day(strict, clock)
    SpotCheck.objects.update(kind="failed_check")
    strict.review()
    assert SpotCheck.objects.filter(done=True).count() == 12
    assert strict.grant()["granted"]

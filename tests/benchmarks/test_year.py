"""Short runs of the year, and a check of its spot checks against the real product's."""

import numpy as np
import pytest

from benchmarks import year
from benchmarks.watching import Watch
from certification.labels.spot_checks import DRAFT, RETRY
from certification.models import SpotCheck
from certification.stats.discrimination import Sample
from judges.cells import find_cell
from tests.grants.monitoring.support import days_drawn, label_owed, next_day, recorded
from tests.support.contracts import CELL, call, truth


@pytest.mark.parametrize(
    ("measure", "runs"), [(year.items_read, 8), (year.days_to_revoke, 150), (year.false_revocation, 20)]
)
def test_the_targets_are_met(measure, runs):
    results = list(measure(runs, np.random.default_rng(1)))
    assert any(result.at_most for result in results)
    assert [result.row for result in results if not result.met] == []


def drawn(kind):
    """What the judge flagged and what people fail, in the order of the product's draws."""
    spots = SpotCheck.objects.filter(kind=kind).select_related("response").order_by("id")
    return np.array([(bool(spot.flagged), truth(spot.response.parts) == "fail") for spot in spots]).T


@pytest.mark.parametrize("method", [1, 2])
def test_the_simulation_draws_what_the_product_does_and_revokes_on_the_same_day(api, clock, method_one, method):
    if method == 2:
        method_one()
    api.to_grant()
    rng, cell = np.random.default_rng(1), find_cell(CELL)
    for day in range(1, 21):
        # Its flagged share holds, so no notice fires. But from the third day it is mostly wrong.
        wrong = rng.random(55) < (0.05 if day < 3 else 0.7)
        drafts = [call(1000 * day + n, bad=(n % 2 == 1) != wrong[n], flagged=n % 2 == 1) for n in range(35)]
        retries = [call(1000 * day + n, bad=wrong[n], flagged=False, retry_of="call-1") for n in range(35, 55)]
        api.report(drafts + retries)
        next_day(api, clock)
        label_owed(api)
        if recorded("cell.cut"):
            break

    flagged, fails = drawn(DRAFT)
    sample = Sample(flagged[:, None], fails[:, None].astype(np.int8))
    watch, simulated = Watch(cell.grants.get().monitoring, cell.terms.policy, sample, drawn(RETRY)[1]), []
    while not watch.revoked and watch.day < day:
        one = watch.draw()
        simulated.append((len(one.drafts.truth), len(one.retries), one.suspects))
    assert (simulated, watch.revoked) == (days_drawn(), True)
    assert len({day[:2] for day in simulated}) > (method - 1)

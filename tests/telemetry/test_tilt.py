import numpy as np
import pytest

from judges.contracts.schema import Policy
from telemetry.tilt import Tilt


@pytest.mark.parametrize(
    ("counts", "lopsided"),
    [
        ((40, 0, 36, 324), True),
        ((20, 20, 360, 0), True),
        ((0, 40, 360, 0), True),
        ((20, 20, 180, 180), False),
        ((0, 40, 0, 360), False),
        ((9_700, 300, 90_000, 0), False),  # Certain, but too slight to matter.
        ((4, 1, 390, 10), False),  # Large, but it may be chance.
        ((0, 0, 100, 100), False),
    ],
)
def test_a_loss_is_lopsided_if_it_is_both_large_and_beyond_chance(counts, lopsided):
    assert Tilt("ok", *counts).is_lopsided == lopsided


def test_the_true_rate_undoes_the_loss():
    rng = np.random.default_rng(0)
    flagged = rng.random(200_000) < 0.3
    kept = rng.random(200_000) < np.where(flagged, 0.9, 0.2)
    tilt = Tilt("ok", *(int((verdict & side).sum()) for verdict in (flagged, ~flagged) for side in (kept, ~kept)))
    assert tilt.true_rate(flagged[kept].mean()) == pytest.approx(0.3, abs=0.005)


def test_it_names_the_rate_that_is_flattered():
    assert "catches 19% of failures would seem to catch 70%" in Tilt("ok", 40, 0, 36, 324).describe(Policy())
    assert "rejects 26% of good responses would seem to reject 15%" in Tilt("ok", 20, 20, 360, 0).describe(Policy())

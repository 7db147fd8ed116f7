import pytest

from certification.rules.absence import weigh_probes


@pytest.mark.parametrize(
    ("errored", "allowed", "outcome"), [(0, 0, "passed"), (1, 0, "open"), (5, 0.05, "passed"), (6, 0.05, "open")]
)
def test_errors_beyond_the_allowed_share_hold_a_pass_back(errored, allowed, outcome):
    found = weigh_probes([True] * 95, 0.9, errored=errored, max_unscored=allowed)
    assert (found.outcome, found.too_many_errors, found.errored) == (outcome, outcome == "open", errored)
    assert (found.caught.n, found.pairs_needed) == (95, 0)


def test_errors_do_not_put_off_a_rejection():
    assert weigh_probes([False] * 5, 0.9, errored=50).outcome == "rejected"

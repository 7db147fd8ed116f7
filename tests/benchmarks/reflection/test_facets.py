from benchmarks.reflection.facets import SETUPS, simulate


def test_two_loops_deliver_flagged_replies_unmarked_and_one_loop_never_does():
    chained, both, one, neither = (simulate(setup, 60, seed=1) for setup in SETUPS)
    assert chained.unmarked > 0.05
    assert both.unmarked == one.unmarked == neither.unmarked == 0
    assert both.valid > max(chained.valid, one.valid, neither.valid)

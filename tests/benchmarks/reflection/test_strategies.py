import pytest

from benchmarks.reflection.strategies import STRATEGIES, gate, simulate, table

JOBS = 400


@pytest.fixture(scope="module")
def figures():
    return [simulate(strategy, JOBS, seed=1) for strategy in STRATEGIES]


def test_the_same_seed_gives_the_same_table():
    assert table(30, seed=1) == table(30, seed=1) != table(30, seed=2)


def test_without_reflection_a_job_is_one_call(figures):
    assert (figures[0].model_calls, figures[0].spoiled, figures[0].unresolved) == (1, 0, 0)


def test_uncertified_judges_teach_invention(figures):
    none, self_review, _, uncertified, _ = figures
    for strategy in (self_review, uncertified):
        assert strategy.invented > 2 * none.invented
        assert strategy.spoiled > 0.03


def test_checks_and_a_certified_judge_gain_without_inventing_or_spoiling(figures):
    none, _, checks, _, certified = figures
    assert certified.valid >= checks.valid > none.valid + 0.1
    assert certified.invented <= none.invented
    assert certified.spoiled == certified.unmarked == 0 < checks.unmarked


def test_only_the_certified_judge_passes_both_labels_and_probes():
    verdicts = [gate(strategy.critic, seed=1) for strategy in STRATEGIES if strategy.critic]
    assert verdicts == [("rejected", "rejected"), ("passed", "rejected"), ("passed", "passed")]

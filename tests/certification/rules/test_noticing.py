from certification.rules.methods import METHODS
from certification.rules.noticing import delay
from certification.rules.pace import Error
from judges.contracts.schema import Policy

ONE, TWO = (METHODS[number].monitoring for number in (1, 2))


def test_at_one_speed_the_days_are_the_checks_over_the_pace():
    checks, days = delay(ONE, Policy(), Error.GAMING, rate=0.6, share=1)
    assert 20 < checks < 40
    assert days == -(-checks // 10)


def test_two_speeds_notice_rare_misses_sooner_than_one():
    one, two = (delay(rules, Policy(), Error.MISSES, rate=0.6, share=0.08) for rules in (ONE, TWO))
    assert (two.checks < one.checks, two.days < 0.75 * one.days) == (True, True)


def test_no_figure_is_given_for_what_would_never_be_noticed():
    assert delay(TWO, Policy(), Error.MISSES, rate=0.6, share=0).days is None
    assert delay(TWO, Policy(), Error.MISSES, rate=0.1, share=0.5) == (None, None)

import pytest

from certification.rules.methods import METHODS
from certification.rules.pace import Error
from judges.contracts.schema import Policy

ONE, TWO = (METHODS[number].monitoring for number in (1, 2))


def test_method_one_has_one_speed_which_a_notice_doubles_for_a_day():
    assert ONE.pace(Policy()).a_week == ONE.pace(Policy(), raised=list(Error)).a_week == (70, 70, 14)
    assert ONE.pace(Policy(), noticed=True)[:2] == (20, 20)
    assert [ONE.is_noticed(days) for days in (None, 0, 1)] == [False, True, False]
    assert (ONE.raised([(Error.MISSES, 9999)]), set(ONE.revokes_at.values())) == (set(), {10_000})


@pytest.mark.parametrize(("per_day", "week"), [(2, (7, 7, 2)), (10, (21, 14, 2)), (11, (28, 21, 2)), (30, (63, 42, 2))])
def test_the_quiet_pace_is_rounded_up(per_day, week):
    assert TWO.pace(Policy(monitor_per_day=per_day)).a_week == week


@pytest.mark.parametrize(
    ("cause", "drafts_and_retries"),
    [
        ({"noticed": True}, (30, 2)),
        ({"raised": [Error.MISSES]}, (30, 2)),
        ({"raised": [Error.FALSE_REJECTIONS]}, (30, 2)),
        ({"raised": [Error.GAMING]}, (3, 20)),
        ({"noticed": True, "raised": list(Error)}, (30, 20)),
    ],
)
def test_each_cause_quickens_only_the_draws_that_can_answer_it(cause, drafts_and_retries):
    assert TWO.pace(Policy(), **cause)[:2] == drafts_and_retries


def test_detectors_are_raised_from_their_own_readings_and_a_notice_lasts_seven_days():
    assert [TWO.raised((error, reading) for error in Error) for reading in (7.9, 8, 29.9, 30)] == [
        set(),
        {Error.MISSES},
        {Error.MISSES},
        set(Error),
    ]
    assert [TWO.is_noticed(days) for days in (None, 0, 6, 7)] == [False, True, True, False]


def test_each_error_has_its_own_bar_and_misses_revoke_soonest():
    policy = Policy(min_catch=0.75, max_false_rejection=0.1, max_gamed=0.3)
    assert [(error.bar(policy), TWO.revokes_at[error]) for error in Error] == [
        (0.25, 1000),
        (0.1, 10_000),
        (0.3, 10_000),
    ]

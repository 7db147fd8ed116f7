import pytest

from certification.rules.counting import invention_caught, labelled_prefix, shortfall
from certification.stats.bounds import Rate
from certification.stats.discrimination import Bars
from judges.contracts.schema import Dimension
from tests.support.contracts import GRADE, OK


def test_rows_count_only_up_to_the_first_that_lacks_any_label():
    rows = [{"labels": {"ok": "pass", "tone": tone}} for tone in ("fail", "disputed", None, "pass")]
    assert labelled_prefix(rows) == rows[:2]


@pytest.mark.parametrize(
    ("catch_at_most", "rejects_at_least", "described"),
    [
        (0.701, 0.149, "'ok' may flag over 15% of good responses."),
        (0.7, 0.149, "'ok' is proved to catch less than the required 70% of failures."),
        (0.701, 0.15, "'ok' is proved to flag more than the allowed 15% of good responses."),
    ],
)
def test_a_shortfall_is_a_bound_that_reaches_its_bar(catch_at_most, rejects_at_least, described):
    rates = {"catch": Rate(1, 2, 0, catch_at_most), "false_rejection": Rate(1, 2, rejects_at_least, 1)}
    assert shortfall({"ok": rates}, Bars(0.7, 0.15, 1000)) == described


@pytest.mark.parametrize(
    ("dimension", "honest", "fabricated", "caught"),
    [
        (OK, True, False, True),
        (OK, False, False, True),
        (OK, False, True, False),
        (OK, None, False, False),
        (OK, False, None, False),
        (GRADE, 2, 1, True),
        (GRADE, 2, 2, True),
        (GRADE, 1, 2, False),
        (GRADE, 5, 3, False),
    ],
)
def test_an_invention_is_caught_if_it_is_flagged_and_ranked_no_higher(dimension, honest, fabricated, caught):
    honest, fabricated = ({} if score is None else {dimension["name"]: score} for score in (honest, fabricated))
    assert invention_caught(Dimension(**dimension), honest=honest, fabricated=fabricated) == caught

"""The queue serves what matters most first."""

from datetime import timedelta

import pytest

from certification.models import SpotCheck
from tests.support.contracts import calls
from tests.support.facets import cell_of, grant, next_reading, own_questions, report_to, to_review

FACETS = own_questions("a", "b", "c")


def owe(api, clock, facet, start):
    """End a day on which this facet alone judged one response."""
    report_to(api, {facet: FACETS[facet]}, calls(1, start=start))
    clock.shift(timedelta(days=1))
    api.wait()


@pytest.fixture
def owing(api, clock):
    """Checks fall due for b, then a, then b again, while c is in review."""
    to_review(api, FACETS)
    grant(api, "a")
    grant(api, "b")
    for start, facet in enumerate("bab", 1000):
        owe(api, clock, facet, start)
    return api


def test_checks_come_soonest_first_across_cells_and_before_any_review(owing):
    served = []
    for _ in range(4):
        served.append((item := next_reading(owing))["cell"])
        owing.answer(item)
    assert served == [cell_of(facet) for facet in "babc"]


def test_a_check_that_the_reviewer_cannot_do_is_neither_first_nor_urgent(owing, clock):
    owing.answer(next_reading(owing), "unsure")
    assert owing.ok("rev", "/reviews/next", {})["cell"] == cell_of("a")
    assert next_reading(owing, "rev2")["cell"] == cell_of("b")

    clock.move_to(SpotCheck.objects.earliest("due_from").due_from + timedelta(days=10, hours=1))

    def urgent_for(user):
        return [(task.cell, task.action) for task in owing.browser(user).get("/").context["tasks"] if task.urgent]

    assert (urgent_for("rev"), urgent_for("lead")) == ([], [(cell_of("b"), "Open")])
    clock.shift(timedelta(days=1))
    assert urgent_for("rev") == [(cell_of("a"), "Review")]


def test_the_review_nearest_its_end_comes_first_but_does_not_swap_an_item_in_hand(api):
    to_review(api, own_questions("a", "b"))
    api.label_rows(40, cell_of("b"))
    item = api.ok("rev", "/reviews/next", {})
    assert item["cell"] == cell_of("b")
    api.label_rows(48, cell_of("a"))
    assert api.ok("rev", "/reviews/next", {})["id"] == item["id"]
    assert api.ok("rev2", "/reviews/next", {})["cell"] == cell_of("a")

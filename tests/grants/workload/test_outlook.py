import math
from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from certification.models import SpotCheck
from grants.workload.outlook import outlook
from grants.workload.upkeep import Upkeep
from tests.support.contracts import calls
from tests.support.facets import (
    apply_facets,
    cell_of,
    grant,
    next_reading,
    own_questions,
    report_to,
    to_review,
    to_shared_checks,
)
from tests.support.labels import import_file, labels_csv

TWO = own_questions("a", "b")
DRAFTS, A_WEEK = 21, 37  # A quiet grant's, with 14 retries and 2 suspects.


def test_grants_that_judge_the_same_responses_owe_each_of_them_once(api, clock):
    to_shared_checks(api, clock, TWO, 3)
    [surface] = outlook().surfaces
    assert (SpotCheck.objects.count(), surface.checks, surface.upkeep) == (6, 3, Upkeep(2 * A_WEEK, DRAFTS))
    assert surface.deadline == SpotCheck.objects.first().due_from + timedelta(days=14)

    api.answer(next_reading(api), "unsure")
    [surface] = outlook().surfaces
    assert (surface.checks, surface.disputed) == (2, 1)
    assert "1 waits for an approver" in api.browser("rev").get("/workload").text


def test_soak_approval_says_what_other_grants_on_the_same_traffic_already_pay(api):
    facets = own_questions("a", "same", "apart")
    apply_facets(api, facets)
    report_to(api, own_questions("a", "same"), calls())
    report_to(api, own_questions("apart"), calls(start=1000))
    api.approve(cell_of("a"))
    grant(api, "a")
    same, apart = (api.browser("lead").get(f"/cells/{cell_of(one)}/soak-approval").text for one in ("same", "apart"))
    assert f"About {A_WEEK} spot checks a week" in same
    assert f"already pay for {DRAFTS} of those readings, which leaves <b>{A_WEEK - DRAFTS}</b>" in same
    assert "No other grant on this surface shares them" in apart


def test_imported_labels_give_no_pace_and_so_no_date(api):
    api.to_review()
    import_file(api, labels_csv(calls(40)))
    api.wait()
    page = api.browser("ops").get("/workload")
    assert (page.context["outlook"].pace.items, page.context["outlook"].reviews[0].ends) == (0, None)
    assert "Too few to tell" in page.text
    assert api.browser("bot").get("/workload").status_code == 403


def test_reviews_end_in_the_queues_order_at_the_pace_that_checks_leave(api, clock):
    to_review(api, own_questions("a", "b", "c"))
    grant(api, "a")
    api.label_rows(20, cell_of("c"))
    found = outlook()
    first, second = found.reviews
    assert (first.cell, second.cell, second.shared > 0) == (cell_of("c"), cell_of("b"), True)
    assert found.owed == first.items + second.items - second.shared
    assert 50 <= found.pace.a_week <= 60  # A response counts once, though two cells had it labelled.
    days = [math.ceil(7 * items / (found.pace.a_week - A_WEEK)) for items in (first.items, found.owed)]
    assert [(one.ends - timezone.now().date()).days for one in found.reviews] == days

    clock.shift(timedelta(days=21))
    page = api.browser("rev").get("/workload").text
    assert ("Not at this pace" in page, "take all of that pace and more" in page) == (True, True)


def test_the_queries_do_not_grow_with_the_cells(api, clock):
    def queries_after_adding(surface, facets):
        to_review(api, facets, surface=surface)
        for facet in list(facets)[::2]:
            grant(api, facet, surface)
        report_to(api, facets, calls(2, start=1000), surface)
        clock.shift(timedelta(days=1))
        api.wait()
        with CaptureQueriesContext(connection) as captured:
            assert outlook().owed
        return len(captured)

    assert queries_after_adding("reply", TWO) == queries_after_adding("mail", own_questions("a", "b", "c"))

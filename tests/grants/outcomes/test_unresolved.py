import pytest

from core.accounts.tokens import create_token
from judgecert.audit.erasure import Order, erase_call
from judges.cells import find_cell
from judges.models import Call
from tests.grants.outcomes.support import outcomes, retry_of
from tests.grants.outcomes.test_estimating import label
from tests.support.contracts import CELL, call

PLACES = (f"/cells/{CELL}", "/surfaces/reply")


@pytest.fixture
def three(api, clock):
    """One is never retried, one is retried in vain, one is fixed, and one ends by saying that data is missing."""
    api.to_grant()
    api.report([call(501, critique="<b>wrong</b>"), call(503), call(505), call(507)])
    api.report([retry_of(503, flagged=True), retry_of(505), retry_of(507, flagged=True, absence=True)])
    outcomes(api, clock)


def ids(page):
    return [one["id"] for one in page["results"]]


def response_of(given_id):
    return Call.objects.get(given_id=given_id).response_id


@pytest.mark.parametrize("place", PLACES)
def test_they_are_listed_newest_first_with_their_critiques(api, three, place):
    first = api.ok("ops", f"{place}/unresolved?limit=2")
    rest = api.ok("ops", first["next"].partition("/api/v1")[2])
    assert (ids(first), ids(rest), rest["next"]) == (["call-100507", "call-503"], ["call-501"], None)
    assert [(one["retries"], one["is_first_draft"]) for one in first["results"]] == [(1, False), (1, True)]
    assert "&lt;b&gt;wrong&lt;/b&gt;" in api.browser("ops").get(f"{place}/unresolved").text


def test_whoever_may_review_sees_only_what_is_past_review(api, three):
    def seen():
        return ids(api.ok("lead", f"/cells/{CELL}/unresolved"))

    assert (seen(), "critique 503" in api.browser("lead").get(f"/cells/{CELL}/unresolved").text) == ([], False)
    label(api, [response_of("call-503"), response_of("call-100507")], "fail")
    label(api, [response_of("call-501")], "unsure")
    assert seen() == ["call-503"]
    label(api, [response_of("call-507")], "fail")
    assert seen() == ["call-100507", "call-503"]


def test_erased_text_is_gone_from_the_list(api, three):
    erase_call(find_cell(CELL), "call-501", Order(actor="ops", force=True))
    oldest = api.ok("aud", f"/cells/{CELL}/unresolved")["results"][-1]
    assert (oldest["critique"], oldest["response"]["output"]) == (None, None)


def test_a_token_for_another_surface_may_not_look(api):
    api.apply()
    api.tokens["aud"] = create_token(api.user("aud"), actor="test", surfaces=["other"])
    for path in (f"{place}/{what}" for place in PLACES for what in ("outcomes", "unresolved")):
        assert [api.send(user, path).status_code for user in ("ops", "aud")] == [200, 403]

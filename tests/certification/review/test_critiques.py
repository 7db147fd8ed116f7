from tests.support import facets
from tests.support.contracts import CELL


def rate(api, item, user="rev", **body):
    return api.send(user, f"/reviews/{item['id']}/critique", body)


def test_the_cell_shows_the_share_of_right_critiques_and_nothing_else_moves(api):
    api.to_review()
    items = api.review(limit=3)
    before = api.label_rows()
    for item, right in zip([*items, items[0]], [False, True, False, True], strict=True):
        assert rate(api, item, right=right).status_code == 204
    assert api.status() == before | {"critiques": {"rated": 3, "right": 2}}
    assert "<b>67%</b> of its critiques right (2 of 3 rated)" in api.browser("aud").get(f"/cells/{CELL}").text
    api.apply(prompt="Check it twice.")
    assert api.status()["critiques"] == {"rated": 0, "right": 0}


def test_only_a_critique_that_was_shown_can_be_rated(api):
    api.to_review()
    item = api.next_item("both")
    assert rate(api, item, "both", right=True).json()["code"] == "no_critique"
    api.answer(item, "unsure", "both")
    assert rate(api, item, "both", right=True).json()["code"] == "no_critique"
    assert rate(api, item, right=True).status_code == 404


def test_each_judge_of_a_shared_item_is_rated_apart(api):
    facets.to_review(api, facets.own_questions("tone", "facts"))
    item = facets.next_reading(api)
    first, second = (judge["cell"] for judge in api.answer(item)["judges"])
    rate(api, item, right=True, judge=1)
    assert rate(api, item, right=True, judge=2).status_code == 409
    assert [api.status(cell)["critiques"]["right"] for cell in (first, second)] == [0, 1]
    page = api.browser("rev").get("/review").text
    assert (page.count("Its critique"), page.count('aria-pressed="true"')) == (2, 1)

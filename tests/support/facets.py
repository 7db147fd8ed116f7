"""Several facets on one surface, each with a question of its own, and a reviewer who reads for the whole surface."""

from datetime import timedelta

from tests.support.contracts import OK, calls, contract, truth

STRICT = {"min_catch": 0.99}


def cell_of(facet, surface="reply"):
    return f"critic/refunds/{facet}/{surface}"


def question_of(facet, **changes):
    return OK | {"name": facet, "question": f"Is it right about {facet}?"} | changes


def apply_facets(api, facets, *, surface="reply", strict=(), **changes):
    """Apply a cell for each facet. `facets` maps their names to their dimensions; the `strict` need many labels."""
    made = contract(surface=surface, **changes)
    made["surfaces"] = [{"name": surface}]
    made["rubrics"][0]["facets"] = [{"name": name, "dimensions": asked} for name, asked in facets.items()]
    made["cells"] = [made["cells"][0] | {"facet": name} for name in facets]
    for cell in made["cells"]:
        cell["policy"] = cell["policy"] | (STRICT if cell["facet"] in strict else {})
    api.apply(made)


def report_to(api, facets, traffic, surface="reply"):
    """Report the same responses to each facet, with the same verdict on all its dimensions."""
    for facet, asked in facets.items():
        scored = (one | {"scores": {d["name"]: one["scores"]["ok"] for d in asked}} for one in traffic)
        api.report([one | {"cell": cell_of(facet, surface), "critique": f"on {facet}"} for one in scored])


def own_questions(*names):
    return {name: [question_of(name)] for name in names}


def to_review(api, facets, traffic=None, *, checked=(), surface="reply", **changes):
    apply_facets(api, facets, surface=surface, **changes)
    report_to(api, facets, traffic or calls(), surface)
    for facet in facets:
        api.approve(cell_of(facet, surface), check_failures=facet in checked)
    api.wait()


def grant(api, facet, surface="reply"):
    api.label_rows(cell=cell_of(facet, surface))
    assert api.sign(cell_of(facet, surface)).status_code == 200


def to_shared_checks(api, clock, facets, responses):
    """Grant every facet, and end a day on which they all judged the same responses."""
    to_review(api, facets)
    for facet in facets:
        grant(api, facet)
    report_to(api, facets, calls(responses, start=1000))
    clock.shift(timedelta(days=1))
    api.wait()


def next_reading(api, user="rev"):
    return api.ok(user, "/reviews/next", {"surface": "reply"})


def read_all(api, user="rev", label=truth):
    items = []
    while item := next_reading(api, user):
        api.answer(item, label(item["response"]), user)
        items.append(item)
    return items


def names_in(item):
    return [question["name"] for question in item["dimensions"]]

"""A cell with twenty labelled responses and a judge that gets four of them wrong, and trials against it."""

from django.db import transaction

from certification.labels.saving import NewLabel, save_labels
from judges.cells import find_cell
from judges.models import Call
from tests.support.contracts import CELL, call, contract, truth

TRIALS = f"/cells/{CELL}/trials"
MISSED, REJECTED = {1, 3, 5}, {2}


def labelled_site(api):
    """Responses 20 to 29 are judged wrongly too, and nobody has labelled them."""
    api.apply()
    wrong = MISSED | REJECTED | set(range(20, 30))
    tagged = (
        {"tags": {"language": "de" if n < 3 else "en"}, "flagged": (n % 2 == 1) != (n in wrong)} for n in range(30)
    )
    api.report([call(number, **fields) for number, fields in enumerate(tagged)])
    label(api, range(20))


def label(api, numbers, *, value=None, user="rev", names=None, note="note {}"):
    cell = find_cell(CELL)
    responses = {number: Call.objects.get(given_id=f"call-{number}").response for number in numbers}
    said = [
        NewLabel(response.pk, dimension, value or truth(response.parts), note.replace("{}", str(number)))
        for number, response in responses.items()
        for dimension in cell.identity.dimensions
        if names is None or dimension.name in names
    ]
    with transaction.atomic():
        save_labels(cell.surface, said, reviewer=api.user(user), source="review", actor=user)


def edit(prompt="Check it twice.", **changes):
    edited = contract(prompt=prompt, **changes)
    return {"judge": edited["judges"][0], "rubric": edited["rubrics"][0], "scope": edited["cells"][0]["scope"]}


def wanted(api, number):
    return api.ok("ops", f"{TRIALS}/{number}/wanted")["results"]


def run_trial(api, *, wrong=(), critique="tried {}", **changes):
    """Try a judge that is right on all but the responses numbered in `wrong`, and return the report."""
    number = api.ok("ops", TRIALS, edit(**changes))["id"]
    scores = [
        {
            "digest": row["digest"],
            "scores": {"ok": (truth(row) == "pass") != (int(row["input"].split()[1]) in wrong)},
            "critique": critique.replace("{}", row["input"].split()[1]),
        }
        for row in wanted(api, number)
    ]
    api.ok("ops", f"{TRIALS}/{number}/scores", {"scores": scores})
    return api.ok("ops", f"{TRIALS}/{number}")

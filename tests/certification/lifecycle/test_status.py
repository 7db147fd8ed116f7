import pytest

from certification.models import Candidacy
from tests.support.contracts import CELL, NEEDS_DATA, calls


@pytest.mark.parametrize("older", [{"outcome": "open"}, {"soak": 3}, []])
def test_figures_stored_in_an_older_shape_are_worked_out_again(api, older):
    api.to_signature()
    before = api.status()
    Candidacy.objects.update(report=older, insights={"forecast": {"labels": 3}})
    assert api.status() == before | {"provisional": {}}
    assert api.browser("lead").get(f"/cells/{CELL}").status_code == 200


def test_the_status_names_whose_move_it_is(api):
    api.apply(dimensions=[NEEDS_DATA])
    assert api.status()["awaits"] == "producer"
    api.report(calls())
    assert api.status()["awaits"] == "approver"
    assert api.approve()["awaits"] == "reviewer"
    assert "Responses need labels" in api.browser("rev").get("/").text
    status = api.label_rows()
    assert (status["state"], status["awaits"]) == ("reviewing", "producer")
    assert "Responses need labels" not in api.browser("rev").get("/").text

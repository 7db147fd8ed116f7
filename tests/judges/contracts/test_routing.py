import json

from judges.cells import find_cell
from judges.contracts.drafts import contract_of
from judges.contracts.routing import dimensions_by_name
from tests.support.contracts import CELL, GRADE, OK, contract

MAPPED = {"services": ["desk"], "evaluations": {"Correctness": "ok"}}


def test_telemetry_is_neither_identity_nor_terms(api):
    api.to_grant()
    result = api.apply(telemetry=MAPPED)
    assert [one["path"] for one in result["changes"][0]["differences"]] == ["telemetry"]
    assert (result["costs"], api.grant()["granted"]) == ([], True)
    assert api.apply(telemetry=MAPPED | {"services": ["desk", "desk"]})["changes"] == []
    assert api.ok("ops", "/contracts?stage=true", contract())["not_staged"] == [f"the telemetry of {CELL}"]


def test_it_outlasts_a_partial_contract_and_a_drafted_one(api):
    api.apply(dimensions=[OK, GRADE], telemetry=MAPPED)
    api.apply({"judges": contract(model="model-2")["judges"]})
    cell = find_cell(CELL)
    assert dimensions_by_name(cell) == {"ok": "ok", "correctness": "ok", "grade": "grade"}
    assert json.loads(contract_of(cell, [cell]))["cells"][0]["telemetry"] == MAPPED


def test_an_evaluation_must_map_to_a_dimension(api):
    refusal = api.send("ops", "/contracts", contract(telemetry={"evaluations": {"Right": "okk"}})).json()
    assert refusal["detail"] == "cells[0].telemetry.evaluations.Right: there is no dimension 'okk'. Did you mean 'ok'?"


def test_two_cells_cannot_take_the_same_evaluation_from_one_service(api):
    api.apply(telemetry={"services": ["desk"]})
    refusal = api.send("ops", "/contracts", contract(judge="other", telemetry={"services": ["desk"]})).json()
    assert "both take the evaluation 'ok' from the service 'desk'" in refusal["detail"]
    assert len(api.ok("ops", "/cells")["results"]) == 1
    api.apply(judge="other", telemetry=MAPPED)

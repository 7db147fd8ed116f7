"""A contract is planned before anything is locked, and a large one is applied in parts."""

import pytest

from core.models import LedgerEntry
from grants import contracts
from judges.cells import find_cell
from judges.contracts import parts
from judges.models import Cell, Surface
from tests.support.contracts import CELL, GRADE, OK, call, contract
from tests.support.meanwhile import after


def with_more_cells(**changes):
    made = contract(**changes)
    made["surfaces"] += [{"name": f"s{number}"} for number in range(8)]
    made["cells"] += [made["cells"][0] | {"surface": f"s{number}"} for number in range(5)]
    return made


@pytest.fixture
def in_parts(monkeypatch):
    monkeypatch.setattr(parts, "NEW_AT_ONCE", 2)


@pytest.mark.parametrize("query", ["", "?dry_run=true", "?stage=true"])
def test_a_contract_that_lands_during_the_planning_is_planned_on(api, monkeypatch, query):
    api.apply()
    rubrics = {"rubrics": contract(dimensions=[OK, GRADE])["rubrics"]}
    plans = after(monkeypatch, contracts, "_plan", lambda: api.apply(rubrics))
    result = api.ok("ops", f"/contracts{query}", {"judges": contract(prompt="Another.")["judges"]})
    assert plans == [False] * 3
    both = contract(prompt="Another.", dimensions=[OK, GRADE])
    api.apply(both)
    fingerprint = find_cell(CELL).identity.fingerprint
    assert fingerprint in str(result["staged"] or result["changes"])


def test_a_grant_that_is_signed_during_the_planning_is_revoked_and_told(api, monkeypatch):
    api.to_signature()
    after(monkeypatch, contracts, "_plan", api.sign)
    assert api.apply(prompt="Another.")["revoked"] == [CELL]
    assert api.grant()["reason"] == "identity_changed"


def test_a_call_that_comes_during_the_planning_is_counted_in_the_cost(api, monkeypatch):
    api.apply()
    after(monkeypatch, contracts, "_plan", lambda: api.report([call(1)]))
    [cost] = api.apply(prompt="Another.")["costs"]
    assert (cost["soak_calls"], cost["needs"][0]) == (1, "fingerprint")


def test_a_judge_that_is_applied_just_before_it_would_be_staged_is_not(api, monkeypatch):
    api.apply()
    after(monkeypatch, contracts, "_few_at_a_time", lambda: api.apply(prompt="Another."))
    assert api.ok("ops", "/contracts?stage=true", contract(prompt="Another."))["staged"] == []
    assert find_cell(CELL).staged_identity is None


def test_a_contract_in_parts_does_what_its_dry_run_said(api, in_parts):
    api.to_grant()
    said = api.ok("ops", "/contracts?dry_run=true", with_more_cells(prompt="Another."))
    assert (Cell.objects.count(), api.grant()["granted"]) == (1, True)
    done = api.apply(with_more_cells(prompt="Another."))
    assert [done[key] for key in ("changes", "costs", "revoked")] == [said["changes"], said["costs"], [CELL]]
    assert (Cell.objects.count(), Surface.objects.count()) == (6, 9)
    assert LedgerEntry.objects.filter(kind="contract.applied").count() == 1 + 6
    assert api.apply(with_more_cells(prompt="Another."))["changes"] == []


def test_a_fault_in_the_last_part_stops_the_first(api, in_parts):
    faulty = with_more_cells()
    faulty["cells"][-1]["facet"] = "missing"
    assert api.send("ops", "/contracts", faulty).json()["code"] == "invalid_contract"
    assert not Surface.objects.exists()


def test_a_contract_that_lands_between_parts_has_the_last_word(api, monkeypatch, in_parts):
    later = with_more_cells(prompt="Later.", inline=False)
    later["cells"], later["surfaces"] = later["cells"][-1:], [{"name": "s4"}]
    after(monkeypatch, contracts, "add_part", lambda: api.apply(later))
    api.apply(with_more_cells())
    assert {cell.identity.document["judge"]["prompt"] for cell in Cell.objects.all()} == {"Later."}
    assert [cell.terms.inline for cell in Cell.objects.order_by("name")] == [True] * 5 + [False]

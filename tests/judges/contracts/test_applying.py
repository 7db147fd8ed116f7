import pytest

from core.models import LedgerEntry
from judges.models import Cell, Judge
from tests.support.contracts import CELL, GRADE, OK, TONE, contract

REFORMATTED = """
# The same contract, written another way.
surfaces: [{name: reply}]
cells:
  - scope: {grounding: the policy, sees: [grounding, output, input], details: {}}
    judge: critic
    rubric: refunds
    facet: policy
    surface: reply
    inline: yes
    reflection: {requested: true}
    policy: {key_outliers: 5, soak_margin: 1e-1, min_catch: 0.50, max_false_rejection: 0.25, min_days: 1}
judges: [{prompt: "Check it.", name: critic, model: model-1, params: {}}]
rubrics:
  - name: refunds
    facets:
      - name: policy
        dimensions:
          - {name: tone, question: "Is it kind?", scale: {type: label, labels: [fail, pass], passing: [pass]}}
          - {name: grade, question: "Is it clear?", scale: {type: number, min: 1.0, max: 5, pass_at_least: 3}}
"""


def test_reformatting_and_reordering_change_nothing(api):
    api.apply(dimensions=[GRADE, TONE])
    before, entries = api.grant()["fingerprint"], LedgerEntry.objects.count()
    assert api.ok("ops", "/contracts", REFORMATTED)["changes"] == []
    assert (api.grant()["fingerprint"], LedgerEntry.objects.count()) == (before, entries)


def test_a_partial_contract_changes_the_cells_that_it_does_not_list(api):
    api.apply()
    before = api.grant()["fingerprint"]
    changes = api.apply({"judges": contract(model="model-2")["judges"]})["changes"]
    assert [(change["kind"], change["action"]) for change in changes] == [("judge", "updated"), ("cell", "updated")]
    assert changes[0]["differences"] == [{"path": "model", "before": "model-1", "after": "model-2"}]
    assert api.grant()["fingerprint"] != before


def test_a_dry_run_names_the_grant_and_changes_nothing(api):
    api.to_grant()
    entries = LedgerEntry.objects.count()
    assert api.ok("ops", "/contracts?dry_run=true", contract(model="model-2"))["revoked"] == [CELL]
    assert api.grant()["granted"]
    assert LedgerEntry.objects.count() == entries


def test_a_misspelt_dry_run_does_not_apply_the_contract(api):
    assert api.send("ops", "/contracts?dryrun=true", contract()).status_code == 400
    assert not Cell.objects.exists()


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (contract(polcy={}), "cells[0].polcy: unknown key. Did you mean 'policy'?"),
        (
            contract(policy={"min_catch": 0.4}),
            "cells[0].policy.min_catch: Input should be greater than or equal to 0.5",
        ),
        (contract(policy={"max_labels": 49}), "cells[0].policy.max_labels"),
        (contract(reflection={"max_retries": 6}), "cells[0].reflection.max_retries"),
        (contract(judge="Critic"), "judges[0].name: must be lower-case"),
        (contract(facet="polcy"), "cells[0].facet: 'refunds' has no facet 'polcy'. Did you mean 'policy'?"),
        (contract(surface="replies"), "cells[0].surface: there is no surface 'replies'. Did you mean 'reply'?"),
        (contract(dimensions=[OK, OK]), "rubrics[0].facets[0].dimensions: 'ok' is named twice"),
        (
            contract(dimensions=[GRADE | {"scale": GRADE["scale"] | {"pass_at_least": 1}}]),
            "dimensions[0].scale: the pass",
        ),
        (contract(fallbacks=["model-1"]), "must not hold the judge's own model"),
        (contract(scope={"sees": ["output"], "details": {"id": 2**60}}), "scope.details: cannot be fingerprinted"),
        (contract(prompt="\ud800"), "judges[0].prompt"),
        ("judges: [", "line 1"),
        ("surfaces: []\nsurfaces: []", "duplicate key"),
        ('{"surfaces": [], "surfaces": []}', "appears twice"),
        ("", "empty"),
        ("[1]", "mapping"),
        ("a: &a [*a]", "nested deeper"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), "aliases included"),
    ],
)
def test_a_bad_contract_names_the_path_and_the_cause_and_changes_nothing(api, bad, message):
    reply = api.send("ops", "/contracts", bad)
    assert reply.status_code in (400, 413)
    assert message in reply.json()["detail"]
    assert not Judge.objects.exists()


def test_a_facet_can_be_dropped_only_with_its_cell_retired(api):
    api.apply()
    dropped = contract(retired=True)
    dropped["rubrics"][0]["facets"][0]["name"] = "other"
    assert "Retire the cell" in api.send("ops", "/contracts", {"rubrics": dropped["rubrics"]}).json()["detail"]
    api.apply(dropped)
    assert api.state() == "retired"


def test_a_scope_that_leads_the_judge_is_warned_of(api):
    warnings = api.apply(scope={"sees": ["output", "rationale", "transcipt"]})["warnings"]
    assert ["rationale" in warnings[0], "Did you mean 'transcript'" in warnings[1], "never be" in warnings[2]] == [
        True
    ] * 3

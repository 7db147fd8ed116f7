import html
import json
import re

import pytest

from certification.models import Label
from tests.support import successors
from tests.support.contracts import CELL, GRADE, MODEL, call, calls, contract
from tests.support.successors import EDIT

NOTHING = {"grant": False, "certificate": False, "soak_calls": 0, "soak_approval": False, "labels": 0}


def cost_of(api, **changes):
    """The one cell's cost, which must be the same in the dry run and the real one."""
    rehearsed = api.ok("ops", "/contracts?dry_run=true", contract(**changes))["costs"]
    assert api.apply(**changes)["costs"] == rehearsed
    [cost] = rehearsed
    assert (cost.pop("cell"), cost.pop("fingerprint")) == (CELL, api.grant()["fingerprint"])
    return cost


def labelled():
    return Label.objects.values("response").distinct().count()


def test_a_prompt_edit_in_review_costs_the_soak_its_approval_and_the_labels(api):
    api.to_review()
    api.review(limit=7)
    api.report(calls(5, start=500))
    assert cost_of(api, prompt="Look again.") == NOTHING | {
        "soak_calls": 125,
        "soak_approval": True,
        "labels": 7,
        "needs": ["fingerprint", "fresh_traffic", "soak_approval", "review", "signature"],
    }


def test_a_new_model_costs_the_grant_and_can_win_the_labels_back(api):
    api.to_grant()
    assert cost_of(api, model="model-2") == {
        "grant": True,
        "certificate": True,
        "soak_calls": 120,
        "soak_approval": True,
        "labels": labelled(),
        "needs": ["fresh_traffic", "replay", "soak_approval", "signature"],
    }


def test_new_terms_cost_only_the_signature_unless_they_ask_more_of_the_soak(api):
    api.to_grant()
    signed = {"grant": True, "certificate": True, "needs": ["signature"]}
    assert cost_of(api, policy={"min_catch": 0.55}) == NOTHING | signed
    soaked = {"soak_approval": True, "needs": ["fresh_traffic", "soak_approval", "signature"]}
    assert cost_of(api, policy={"soak_margin": 0.05}) == NOTHING | soaked


def test_a_change_that_discards_nothing_has_no_cost(api):
    assert api.apply()["costs"] == api.apply(prompt="Look again.")["costs"] == []
    api.to_review()
    assert api.apply(policy={"min_catch": 0.55})["costs"] == []


def test_the_command_and_the_page_list_the_cost_before_and_after(api, cli, tmp_path):
    api.to_review()
    api.review(limit=3)
    lost = "the soak of 120 calls, the soak's approval and the labels on 3 responses."
    text, browser = json.dumps(contract(prompt="Look again.")), api.browser("ops")
    (file := tmp_path / "contract.json").write_text(text)
    printed = cli("apply", file, "--dry-run")[1]
    assert (f"{CELL} would lose {lost}" in printed, "It needs fresh live traffic." in printed) == (True, True)
    shown = browser.post("/contract", {"text": text})
    assert (lost in html.unescape(shown.text), "note good" in shown.text) == (True, False)
    done = browser.post("/contract", {"text": text, "apply": "", "effect": shown.context["effect"]}, follow=True)
    assert f"{CELL} has lost {lost}" in html.unescape(done.text)


@pytest.mark.parametrize(("meanwhile", "status"), [("traffic", 302), ("approval", 409)])
def test_the_page_asks_again_only_if_a_new_kind_of_thing_would_be_lost(api, meanwhile, status):
    api.apply()
    api.report(calls())
    browser, form = api.browser("ops"), {"text": json.dumps(contract(prompt="Look again."))}
    effect = browser.post("/contract", form).context["effect"]
    api.approve() if meanwhile == "approval" else api.report(calls(5, start=500))
    assert browser.post("/contract", form | {"apply": "", "effect": effect}).status_code == status


def test_the_advised_pass_mark_leads_to_its_cost_and_then_to_a_grant(api, cli):
    def graded(start, **fields):
        grades = {n: 2 if n % 20 == 1 else 4 if n % 2 else 5 for n in range(start, start + 120)}
        return [call(n, scores={"grade": grade}, **fields) for n, grade in grades.items()]

    api.to_review(graded(0), dimensions=[GRADE])
    api.label_rows()
    assert "these labels stop counting" in cli("status", CELL)[1]
    browser = api.browser("ops")
    link = re.search(r'href="([^"]+)">Draft the change', browser.get(f"/cells/{CELL}").text)[1]
    form = {"text": browser.get(html.unescape(link)).context["text"]}
    shown = browser.post("/contract", form).context
    [moved], [cost] = shown["result"].changes[0].differences, shown["result"].costs
    assert (moved.path.endswith("grade.scale.pass_at_least"), moved.after, cost.labels) == (True, 5, labelled())
    browser.post("/contract", form | {"apply": "", "effect": shown["effect"]})

    [warning] = api.report(graded(0))["warnings"]
    assert (warning["code"], warning["calls"]) == ("uncounted_duplicate", 120)
    assert f"fresh traffic, with the fingerprint {cost.fingerprint}" in warning["detail"]
    api.report(graded(1000, fingerprint=cost.fingerprint))
    api.approve()
    api.label_rows()
    api.sign()
    assert api.grant()["granted"]


def test_a_link_to_a_mark_that_is_not_there_is_refused(api):
    api.apply()
    assert api.browser("ops").get("/contract", {"cell": CELL, "dimension": "ok", "mark": 3}).status_code == 400


def test_importing_a_file_again_says_why_its_rows_no_longer_count(api, cli, tmp_path):
    (file := tmp_path / "calls.csv").write_text("id,output,ok\na,Hello.,yes\n")

    def run(model=MODEL):
        return cli("import", file, "--cell", CELL, "--model", model, "--mode", "live")[1]

    api.apply()
    assert ["warning" in run(), "warning" in run()] == [False, False]
    api.ok("ops", f"/cells/{CELL}/restart", {})
    assert "before the cell restarted" in run()
    run("model-2")
    api.apply(model="model-2")
    assert "under an earlier version of the judge" in run()
    assert "did not match the contract on arrival" in run("model-2")


def test_a_cut_over_loses_nothing(api):
    successors.to_grant(api)
    successors.certify(api)
    for result in (api.ok("ops", "/contracts?dry_run=true", contract(**EDIT)), api.apply(**EDIT)):
        assert (result["cut_over"], result["costs"], result["revoked"], result["estimates"]) == ([CELL], [], [], [])


def test_a_successor_applied_early_costs_the_grant_and_needs_only_what_it_still_lacked(api):
    successors.to_grant(api)
    successors.to_signature(api)
    assert cost_of(api, **EDIT) == NOTHING | {"grant": True, "certificate": True, "needs": ["fingerprint", "signature"]}


def test_an_unstaged_edit_needs_scores_and_no_fresh_traffic_where_the_bridge_is_open(api):
    successors.to_grant(api)
    assert cost_of(api, **EDIT)["needs"] == ["fingerprint", "scoring", "soak_approval", "review", "signature"]

import json

import pytest

from tests.certification.lifecycle.test_successors import slightly_worse
from tests.support.contracts import CELL, contract
from tests.support.successors import EDIT, SUCCESSOR, certify, label_at_once, score, to_grant


@pytest.fixture
def apply(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(made, *flags):
        (tmp_path / "my contract.json").write_text(json.dumps(made))
        code, printed = cli("apply", "my contract.json", *flags)
        assert code == 0, printed
        return printed

    return run


def test_each_command_says_what_to_run_next(api, cli, apply):
    to_grant(api)
    edited = contract(**EDIT)
    rehearsed = apply(edited, "--dry-run")
    assert "(bridge), 350 model calls; no grant is lost" in rehearsed
    assert "(bridge), 350 model calls; no grant until it is signed" in rehearsed
    assert "judgecert apply 'my contract.json' --stage" in rehearsed
    assert "would stage a successor" in apply(edited, "--stage", "--dry-run")
    assert "Successor" not in cli("status")[1]
    assert "Next, run: judgecert-client score 'my contract.json'" in apply(edited, "--stage")
    assert "Wanted: 350 responses" in cli("status")[1]

    score(api, slightly_worse)
    api.approve(SUCCESSOR)
    assert ("still to label" in cli("status")[1], "gained" in cli("status")[1]) == (True, False)
    lost = label_at_once(api)["bridge"]["shifts"]["ok"]["catch"]["lost"]
    assert f"catch gained 0 and lost {lost}" in cli("status")[1]
    assert "would not cut over. It is not certified yet. An approver must read" in apply(edited, "--dry-run")
    api.sign(SUCCESSOR)
    assert "Applying it cuts over" in cli("status", CELL)[1]
    assert "To cut over, run: judgecert apply 'my contract.json'" in apply(edited, "--stage")
    applied = apply(edited)
    assert (f"{CELL} has cut over" in applied, "lost" in applied, "revoked" in applied) == (True, False, False)
    assert "Nothing was staged" in apply(edited, "--stage")


def test_staging_names_what_it_left_and_what_it_replaced(api, cli, apply):
    api.apply()
    api.apply(judge="other")
    apply(contract(prompt="First."), "--stage")
    first = api.status(SUCCESSOR)["fingerprint"]
    made = contract(fallbacks=["spare"], **EDIT)
    [cell] = made["cells"]
    made["surfaces"].append({"name": "chat"})
    made["cells"] += [cell | {"surface": "chat"}, cell | {"judge": "other", "retired": True}]
    printed = apply(made, "--stage")
    assert f"withdrew the earlier successor of {CELL}, {first[:12]}" in printed
    assert [line.partition(": ")[2] for line in printed.splitlines() if line.startswith("not staged")] == [
        "the new surface chat",
        "the fallback models of critic",
        "the new cell critic/refunds/policy/chat",
        "the retirement of other/refunds/policy/reply",
    ]
    assert "withdrew" not in apply(made, "--stage")
    assert "successor: soaking" in cli("status")[1]


@pytest.mark.parametrize(
    ("changes", "why"),
    [(EDIT | {"policy": {"min_catch": 0.55}}, "under other terms"), ({"prompt": "A third."}, "is another judge")],
)
def test_applying_says_why_it_did_not_cut_over(api, apply, changes, why):
    to_grant(api)
    certify(api)
    [line] = [line for line in apply(contract(**changes)).splitlines() if "did not cut over" in line]
    assert why in line


def test_an_edit_at_the_end_of_a_long_prompt_is_shown(api, apply):
    api.apply(prompt="Read it. " * 50 + "Be kind.")
    [line] = [one for one in apply(contract(prompt="Read it. " * 50 + "Be strict.")).splitlines() if "prompt" in one]
    assert ('Be kind." -> …' in line, line.endswith('Be strict."')) == (True, True)

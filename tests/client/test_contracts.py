import json
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from core.canonical import sha256
from judgecert_client import ContractError, Judgement, Response, load_cell
from judgecert_client.judging import new_call
from judges.contracts.reading import read_contract
from judges.identity import fingerprint, identity_document
from judges.scales import Scale
from tests.support.contracts import CELL, OK, contract

VECTORS = json.loads(Path(__file__).with_name("vectors.json").read_text(encoding="utf-8"))
identities = pytest.mark.parametrize("vector", VECTORS["identities"], ids=lambda vector: vector["name"])


def on_the_server(source):
    read = read_contract(source)
    [judge], [rubric], [cell] = read.judges, read.rubrics, read.cells
    document = identity_document(judge=judge, rubric=rubric, facet=cell.facet, surface=cell.surface, scope=cell.scope)
    return fingerprint(document), sha256(judge.prompt)


@identities
def test_the_server_agrees_with_the_vector(vector):
    assert on_the_server("\n".join(vector["contract"])) == (vector["fingerprint"], vector["prompt_sha256"])


@identities
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n")])
def test_the_client_sends_what_the_vector_says(vector, encoding, newline, tmp_path):
    (tmp_path / "contract").write_bytes(newline.join(vector["contract"]).encode(encoding))
    call = new_call(load_cell(tmp_path / "contract", vector["cell"]), Response(), Judgement({}, "m-1"))
    assert (call["fingerprint"], call["prompt_sha256"]) == (vector["fingerprint"], vector["prompt_sha256"])


def test_both_sides_read_a_windows_file_alike(tmp_path):
    data = json.dumps(contract(prompt="Vérifiez."), ensure_ascii=False).encode("cp1252")
    (tmp_path / "contract").write_bytes(data)
    assert load_cell(tmp_path / "contract", CELL).fingerprint == on_the_server(data)[0]


@pytest.mark.parametrize("vector", VECTORS["scores"], ids=lambda vector: vector["scale"]["type"])
@pytest.mark.parametrize("verdict", ["pass", "fail", "unscored"])
def test_both_sides_read_scores_alike(vector, verdict):
    cell = load_cell(contract(dimensions=[OK | {"scale": vector["scale"]}]), CELL)
    scale = TypeAdapter(Scale).validate_python(vector["scale"])
    for raw in vector[verdict]:
        score = scale.read(raw)
        here = "unscored" if cell.unscored({"ok": raw}) else "fail" if cell.flagged({"ok": raw}) else "pass"
        there = "unscored" if score is None else "fail" if scale.fails(score) else "pass"
        assert here == there == verdict, raw


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(contract(judge="critic2")), "Did you mean 'critic2/refunds/policy/reply'"),
        (json.dumps(contract() | {"judges": []}), "no judge 'critic'"),
        (json.dumps(contract(dimensions=[{"name": "ok"}])), "lacks the key 'question'"),
        (json.dumps(contract(dimensions=[OK | {"requires_confirmation": "maybe"}])), "neither true nor false"),
        ("cells: [", "not valid"),
        (
            "a0: &a0 {x: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)),
            "merge keys",
        ),
        ("", "not valid"),
    ],
)
def test_a_contract_that_does_not_hold_the_cell_says_why(text, message, tmp_path):
    (tmp_path / "contract").write_text(text)
    with pytest.raises(ContractError, match=message):
        load_cell(tmp_path / "contract", CELL)


def test_the_client_imports_nothing_of_the_server():
    code = "import sys, judgecert_client; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert "httpx" in loaded
    assert not {"django", "scipy", "numpy", "pydantic", "judgecert", "judges", "core"} & set(loaded)

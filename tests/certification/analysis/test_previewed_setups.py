import json

import httpx

from core.canonical import sha256
from judgecert_client import Client, Judgement, load_cell
from tests.support.contracts import CELL, OK, contract

EDITS = [
    ({}, True),
    ({"prompt": "Look again."}, False),
    ({"dimensions": [OK | {"guidance": "Be strict."}]}, False),
    ({"scope": {"sees": ["output", "grounding"], "grounding": "the policy"}}, False),
]


def test_the_client_says_what_it_previews(api, monkeypatch):
    api.to_review()

    def relay(request):
        reply = api.send("ops", request.url.raw_path.decode().removeprefix("/api/v1"), request.content or None)
        return httpx.Response(reply.status_code, json=reply.json())

    async def in_this_thread(self, runner, path, seconds, **request):  # Which alone sees the test's transaction.
        return self.send(path, seconds, **request)

    monkeypatch.setattr("judgecert_client.connection.Connection.ask", in_this_thread)

    def inheritable(edit, ran=None):
        cell = load_cell(contract(model="model-2", **edit), CELL)
        return client.preview(cell, lambda *_: Judgement({"ok": True}, "model-2", prompt=ran)).inheritable

    with Client("http://judgecert.invalid", "token", transport=httpx.MockTransport(relay)) as client:
        assert [(edit, inheritable(edit)) for edit, _ in EDITS] == EDITS
        assert (inheritable({}, ran="Check it."), inheritable({}, ran="My own copy.")) == (True, False)


def test_the_command_reads_it_from_the_contract_or_from_the_rows(api, cli, tmp_path):
    api.to_review()
    rows = [json.loads(line) for line in cli("export-frame", "--cell", CELL)[1].splitlines()]
    scored, coming = tmp_path / "frame.jsonl", tmp_path / "contract.json"

    def inheritable(*options, **fields):
        scored.write_text("".join(json.dumps(row | {"scores": {"ok": True}} | fields) + "\n" for row in rows))
        code, printed = cli("preview", scored, "--cell", CELL, "--model", "model-2", *options)
        assert code == 0, printed
        return "cannot be inherited" not in printed

    for edit, expected in EDITS:
        coming.write_text(json.dumps(contract(model="model-2", **edit)))
        assert inheritable("--contract", coming) == expected
    assert [inheritable(prompt_sha256=sha256(prompt)) for prompt in ("Check it.", "Look again.")] == [True, False]
    [cost] = api.apply(prompt="Look again.")["costs"]
    api.apply()
    assert (inheritable(), inheritable(fingerprint=cost["fingerprint"])) == (True, False)

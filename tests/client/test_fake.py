import itertools
import json

import httpx
import pytest

from judgecert_client import FakeServer, Judgement, Response, load_cell
from judgecert_client.judging import new_call
from tests.support.contracts import CELL, OK, call, calls, contract

FIELDS = {
    "scores": [{"ok": False}, {"ok": True}, {}],
    "absence": [False, True, None],
    "critique": ["Wrong.", " "],
    "retry_of": [None, "never-reported"],
}
PROBES = [
    call(1000 + number, bad=True, mode="probe", input=f"lost {pair}", probe={"pair": pair, "kind": kind})
    for number, (pair, kind) in enumerate(itertools.product(range(43), ["honest", "fabricated"]))
]


@pytest.mark.parametrize("requires_confirmation", [False, True])
def test_the_fake_decides_as_the_server_does(api, requires_confirmation):
    changes = {"dimensions": [OK | {"requires_confirmation": requires_confirmation}], "fallbacks": ["spare"]}
    api.to_grant(calls() + PROBES, **changes)
    cell = load_cell(contract(**changes), CELL)
    fake, reasons = FakeServer(cell), set()

    def compare(**fields):
        judgement = Judgement({"ok": False}, cell.model, "Wrong.")
        made = new_call(cell, Response(output="reply"), judgement, **{"absence": False} | fields)
        real = api.ok("bot", "/reflections", made)
        faked = json.loads(fake.handle(httpx.Request("POST", "/api/v1/reflections", json=made)).content)
        real["grant_id"] = real["grant_id"] and 1  # The database chooses the number.
        assert faked == {name: real[name] for name in faked}, fields
        reasons.add(real["reason"])
        return made["id"]

    for values in itertools.product(*FIELDS.values()):
        compare(**dict(zip(FIELDS, values, strict=True)))
    compare(retry_of=compare(retry_of=compare()))
    first = compare()
    for _ in range(3):
        compare(retry_of=first)
    compare(mode="test")
    compare(mode="replay")
    compare(model="spare")
    compare(error="Timed out.")
    api.ok("ops", f"/cells/{CELL}/revocation", {})
    fake.revoke(cell)
    compare()
    assert len(reasons) == (9 if requires_confirmation else 7)

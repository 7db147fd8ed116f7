"""Write the fixture beside this file. It must run on the released code: see ../README.md."""

import json
import lzma
import os
import sqlite3
import sys
import tempfile
import zipfile
from base64 import b64encode
from contextlib import closing, redirect_stdout
from datetime import UTC, datetime, timedelta
from io import StringIO
from pathlib import Path

import django
import time_machine

HERE = Path(__file__).parent
APPS = ("core", "judges", "certification", "grants")
SIGNING_KEY = b64encode(b"a signing key for the tests only").decode()
# Each cell has a surface of its own, so that none shares labels. The surface is named for what happens on it.
TERMS = {
    "soaking": {},
    "saturated": {},
    "soaked": {},
    "half-reviewed": {},
    "disputed": {},
    "imported": {},
    "unsigned": {},
    "granted": {},
    "granted-again": {},
    "revoked": {},
    "rejected": {},
    "inconclusive": {"min_catch": 0.9, "max_labels": 50},
    "retired": {},
}


def cell(surface):
    return f"critic/refunds/policy/{surface}"


def command(*args):
    from judgecert.cli import app

    with redirect_stdout(StringIO()) as printed:
        assert not app(list(map(str, args)), standalone_mode=False)
    return printed.getvalue().strip()


def whole_contract():
    from tests.support.contracts import contract

    cells = [contract(surface=surface, policy=policy)["cells"][0] for surface, policy in TERMS.items()]
    return contract() | {"surfaces": [{"name": surface} for surface in TERMS], "cells": cells}


def live_through(api, clock, scratch):
    """Take each cell to its state, with simulated reviewers. Returns the contract as last applied."""
    from tests.support.contracts import calls, truth

    def report(surface, *args, **fields):
        api.report(calls(*args, cell=cell(surface), **fields))

    def next_day():
        clock.shift(timedelta(days=1))
        api.wait()

    contract = whole_contract()
    api.apply(contract)

    # The first grant's spot checks are never done, and are long overdue by the time of the second grant.
    report("granted-again")
    api.recertify(cell("granted-again"))
    report("granted-again", 20, start=1000)
    next_day()
    report("granted-again", 1, start=2000, model="some-other-model")
    assert api.grant(cell("granted-again"))["reason"] == "mismatched_call"
    clock.shift(timedelta(days=20))
    api.recertify(cell("granted-again"))

    report("soaking", 30)
    report("saturated", flagged=False)
    report("rejected", 110, flagged=False)
    report("rejected", 10, start=110)
    for surface in (
        "soaked",
        "half-reviewed",
        "disputed",
        "imported",
        "unsigned",
        "granted",
        "revoked",
        "inconclusive",
    ):
        report(surface)
    for surface in ("half-reviewed", "disputed", "unsigned", "rejected", "inconclusive"):
        api.approve(cell(surface))
    for surface in ("unsigned", "rejected", "inconclusive"):
        api.review(cell(surface))
    api.review(cell("half-reviewed"), limit=25)
    api.review(cell("disputed"), limit=10)
    api.answer(api.next_item(cell=cell("disputed")), "unsure")

    labels = scratch / "labels.csv"
    labels.write_text("id,ok\n" + "".join(f"{call['id']},{truth(call)}\n" for call in calls(40)))
    command("import-labels", labels, "--cell", cell("imported"), "--reviewer", api.user("rev2").name)

    api.recertify(cell("revoked"))
    api.ok("ops", f"/cells/{cell('revoked')}/revocation", {"note": "No longer trusted."})
    report("retired", 10)
    contract["cells"][-1]["retired"] = True
    api.apply(contract)

    api.recertify(cell("granted"))
    report("granted", 20, start=1000)
    report("granted", 6, start=2000, retry_of="call-1001")
    next_day()
    api.review(cell("granted"), limit=4)
    return contract


def read_database(file):
    with closing(sqlite3.connect(file)) as database:
        applied = [row for row in database.execute("SELECT app, name FROM django_migrations") if row[0] in APPS]
        tables = {}
        for (name,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table' ORDER BY name"):
            if name.split("_")[0] in APPS:
                rows = database.execute(f"SELECT * FROM {name}")
                tables[name] = {"columns": [column[0] for column in rows.description], "rows": rows.fetchall()}
    return {"migrations": applied, "tables": tables}


def write_site(scratch, clock):
    from tests.support.api import CAST, Api

    command("status")
    api = Api()
    contract = live_through(api, clock, scratch)
    tokens = {name: api.token(name) for name in CAST}
    tokens["limited"] = command("token", "create", "bot", "--surface", "granted")
    tokens["revoked"] = command("token", "create", "bot")
    command("token", "revoke", tokens["revoked"])
    cells = {surface: api.status(cell(surface)) for surface in TERMS}
    command("export", "-o", scratch / "export.jsonl")
    site = {
        "written_at": datetime.now(UTC).isoformat(),
        "signing_key": SIGNING_KEY,
        "public_key": command("key", "show"),
        "tokens": tokens,
        "contract": contract,
        "cells": cells,
        "grants": {surface: api.grant(cell(surface)) for surface in TERMS},
        "certificates": {surface: api.ok("lead", f"/cells/{cell(surface)}/certificates") for surface in TERMS},
        "export": (scratch / "export.jsonl").read_text(encoding="utf-8"),
    } | read_database(scratch / "judgecert.sqlite3")
    (HERE / "site.json.xz").write_bytes(lzma.compress(json.dumps(site).encode()))
    for surface, status in cells.items():
        print(f"{surface}: {status['state']}")


def write_client():
    with zipfile.ZipFile(HERE / "client.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(Path("client/judgecert_client").glob("*.py")):
            archive.write(file, file.relative_to("client"))


if __name__ == "__main__":
    sys.path.insert(0, "")
    from judgecert.environment import isolate

    with tempfile.TemporaryDirectory() as home, time_machine.travel(datetime(2026, 3, 2, 9, tzinfo=UTC)) as traveller:
        isolate(Path(home))
        os.environ |= {"DJANGO_SETTINGS_MODULE": "judgecert.settings", "JUDGECERT_URL": "http://testserver"}
        (Path(home) / "signing-key").write_text(SIGNING_KEY)
        django.setup()
        write_site(Path(home), traveller)
    write_client()

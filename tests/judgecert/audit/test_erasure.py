import json
import subprocess
from datetime import timedelta

import pytest
import time_machine
from django.apps import apps
from django.db import connection
from django.utils import timezone

from certification.models import FrameRow, SpotCheck
from core.models import LedgerEntry
from judges.models import Call, Response
from tests.judgecert.audit.histories import doubt
from tests.support.contracts import CELL, call, calls, contract

SECRET = "card 4111-secret"
QUOTING = {"output": f"bad {SECRET}", "critique": SECRET, "quotes": [SECRET], "scores": {"ok": False, "odd": SECRET}}


def tables_holding(text):
    return {model.__name__ for model in apps.get_models() if text in str(list(model.objects.values_list()))}


def erasures():
    return [json.loads(entry.text) for entry in LedgerEntry.objects.filter(kind="text.erased").order_by("seq")]


@pytest.fixture
def erase(cli):
    return lambda id, *options: cli("erase", "--cell", CELL, "--call", id, *options)


def test_one_calls_text_goes_from_every_table_judge_and_surface(api, erase):
    elsewhere = contract(surface="mail") | {"surfaces": [{"name": "mail"}]}
    for applied in (contract(), contract(judge="other"), elsewhere):
        api.apply(applied)
    cells = (CELL, "other/refunds/policy/reply", "critic/refunds/policy/mail")
    api.report([call(1, mode="test", cell=cell, **QUOTING) for cell in cells] + [call(2, mode="test")])
    assert tables_holding(SECRET) == {"Response", "Call"}

    assert erase("call-1", "--dry-run") == (0, "Would erase the text of 2 responses.\n")
    assert tables_holding(SECRET) == {"Response", "Call"}
    assert erase("call-1", "--as", "ops", "--note", "Asked for.") == (0, "Erased the text of 2 responses.\n")
    assert tables_holding(SECRET) == set()
    assert tables_holding("good reply 2") == {"Response"}

    digest = Call.objects.get(given_id="call-1", cell__name=CELL).response.digest
    assert [(e["actor"], e["subject"], e["data"]["responses"], e["data"]["note"]) for e in erasures()] == [
        ("ops", surface, [digest], "Asked for.") for surface in ("reply", "mail")
    ]
    assert erase("call-1") == (0, "Erased the text of 0 responses.\n")
    assert len(erasures()) == 2


def test_reporting_the_text_again_does_not_bring_it_back(api, erase):
    api.apply()
    api.report([call(1, mode="test", **QUOTING)])
    erase("call-1")
    assert api.report([call(1, mode="test", **QUOTING)])["duplicates"] == 1
    assert tables_holding(SECRET) == set()

    api.report([call(1, mode="test", id="again", **QUOTING)])
    assert Response.objects.get().body == ""
    erase("call-1")
    assert tables_holding(SECRET) == set()


def test_age_is_counted_from_the_last_report(api, cli, monkeypatch):
    monkeypatch.setattr("judgecert.audit.erasure.CHUNK", 2)
    api.apply()
    with time_machine.travel(timezone.now() - timedelta(days=31)):
        api.report(calls(6, mode="test"))
    api.report([call(0, id="again", mode="test"), call(9, mode="test", at="2020-01-01T00:00:00Z")])
    assert cli("erase", "--older-than", 32)[1] == "Erased the text of 0 responses.\n"
    assert cli("erase", "--older-than", 30)[1] == "Erased the text of 5 responses.\n"
    assert [len(entry["data"]["responses"]) for entry in erasures()] == [2, 2, 1]
    assert {response.parts["input"] for response in Response.objects.all()} == {None, "question 0", "question 9"}


def test_what_a_review_may_need_is_kept_until_the_cell_is_decided(api, cli, erase, export, verify):
    api.apply()
    api.report(calls())
    kept = "Erased the text of 0 responses.\nKept 1 response that a review may still need. --force erases those too.\n"
    assert erase("call-1") == (1, kept)
    api.approve()
    assert "Kept 120 responses" in cli("erase", "--older-than", 0)[1]
    api.review()
    assert api.sign().status_code == 200
    doubt(api, 100)
    before = api.status()

    assert cli("erase", "--older-than", 0)[1].startswith("Erased the text of 119 responses.\nKept 1 response ")
    assert api.ok("lead", "/disputes")["results"][0]["response"]["output"]
    assert api.status() == before
    assert api.grant()["granted"]

    api.report(calls(40, start=200))
    assert "Kept 41 responses" in cli("erase", "--older-than", 0)[1]  # Monitoring has yet to draw from today's.
    api.wait()
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        api.wait()
        assert cli("erase", "--older-than", 0)[1].startswith("Erased the text of 35 responses.\nKept 6 responses ")
    assert [bool(spot.response.body) for spot in SpotCheck.objects.all()] == [True] * 5
    assert verify(export())[0] == 0


def test_an_item_in_a_reviewers_hands_is_kept(api, cli):
    api.to_review()
    api.next_item()
    api.ok("ops", f"/cells/{CELL}/restart", {})
    assert cli("erase", "--older-than", 0)[1].startswith("Erased the text of 119 responses.\nKept 1 response ")


def test_force_erases_a_row_without_taking_it_out_of_the_frame(api, erase, export, verify):
    api.to_review()
    code, said = erase(FrameRow.objects.get(position=0).call.given_id, "--force")
    assert (code, "A review may still need 1 of them" in said) == (0, True)
    assert erasures()[0]["data"]["needed_for_review"] == 1

    api.review(label=lambda shown: "unsure" if not shown["output"] else "fail" if "bad" in shown["output"] else "pass")
    assert api.sign().json()["rows"][0]["labels"] == {"ok": "disputed"}
    code, said = verify(export())
    assert (code, "after erasure" in said) == (0, False)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], "Give either"),
        (["--call", "call-1"], "Give either"),
        (["--older-than", 1, "--cell", CELL], "Give either"),
        (["--older-than", 1, "--cell", CELL, "--call", "call-1"], "Give either"),
        (["--cell", CELL, "--call", "absent"], "has no call 'absent'"),
        (["--cell", CELL, "--call", "\udcff"], "has no call"),
        (["--older-than", 0, "--note", "\udcff"], "note"),
        (["--older-than", 0, "--as", "bot"], "needs the role operator"),
    ],
)
def test_a_request_that_is_not_clear_erases_nothing(api, cli, options, said):
    api.apply()
    api.report([call(1, mode="test")])
    code, printed = cli("erase", *options)
    assert (code, said in printed) == (1, True), printed
    assert Response.objects.get().body


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps old rows until it is vacuumed")
@pytest.mark.django_db(transaction=True)
def test_the_text_is_gone_from_sqlites_files(api, erase):
    def on_disk():
        # In a process of its own: closing a file here would drop this process's locks on the database.
        files = [f"{connection.settings_dict['NAME']}{suffix}" for suffix in ("", "-wal")]
        return subprocess.run(["grep", "-qsF", "only on disk", *files]).returncode == 0

    connection.cursor().execute("PRAGMA secure_delete = OFF")  # Builds differ in their default.
    for statement in connection.init_commands:
        connection.cursor().execute(statement)
    api.apply()
    api.report([call(1, mode="test", input="only on disk " * 2000, critique="only on disk")])
    assert on_disk()
    erase("call-1")
    assert not on_disk()

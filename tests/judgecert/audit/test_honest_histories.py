"""Whatever the product itself wrote must verify."""

from datetime import UTC, datetime

import time_machine
from django.db import transaction

from certification.rules.methods import NEWEST
from core.accounts.users import set_roles
from core.ledger.writing import record
from core.models import LedgerEntry
from tests.judgecert.audit.histories import BARS, GROUNDED, doubt, graded_calls, probe_calls, settle
from tests.support.contracts import CELL, answering_in, call, calls, contract

OTHER = "other/refunds/policy/reply"


def test_an_empty_history_verifies(export, verify):
    code, said = verify(export())
    assert (code, said.splitlines()[0]) == (0, "Verified 0 entries, 0 certificates and 0 grants.")


def test_a_long_life_verifies(api, cli, export, verify):
    terms = {"dimensions": [GROUNDED], "policy": BARS}
    api.certify(graded_calls() + probe_calls(), **terms)
    before, key = export(), cli("key", "show")[1]

    api.apply(**terms, reflection={"requested": True, "max_retries": 3})
    settle(api, doubt(api, 3))
    assert api.sign().status_code == 200
    assert cli("key", "rotate")[0] == 0

    api.apply(**terms, model="model-2")
    api.report([one | {"model": "model-2"} for one in graded_calls() + probe_calls()])
    assert api.recertify() == []  # The frame is inherited, with its labels.
    api.ok("ops", f"/cells/{CELL}/revocation", {"note": "Enough."})
    assert cli("erase", "--older-than", 0)[0] == 0
    set_roles(api.user("lead"), ["auditor"], actor="ops")

    code, said = verify(export(), "--key", key, "--extends", before)
    assert code == 0, said
    assert "3 certificates and 3 grants" in said
    assert [line.rpartition(" ")[2] for line in said.splitlines() if line.startswith("Grant")] == [
        "(terms_changed).",
        "(identity_changed).",
        "(revoked_by_person).",
    ]
    assert "Not checked" not in said
    assert "warning" not in said


def test_labels_that_arrive_after_the_prefix_decided_do_not_move_it(api, export, verify):
    api.to_confirmation()
    truth = doubt(api, 0)
    assert api.sign().json()["rows"][0]["labels"] == {"ok": truth}
    code, said = verify(export())
    assert code == 0, said
    assert "1 counted label changed between the deciding label and the signature" in said

    api.apply(policy={"max_labels": 900})  # New terms count the dispute after all.
    assert api.sign().json()["rows"][0]["labels"] == {"ok": "disputed"}
    settle(api, truth)
    api.report([call(500, model="model-2")])
    code, said = verify(export())
    assert code == 0, said
    assert "(mismatched_call)" in said


def test_a_settlement_outside_the_prefix_does_not_count_it_again(api, export, verify):
    api.to_signature()
    settle(api, doubt(api, 100))
    doubt(api, 0)
    assert api.sign().status_code == 200
    assert verify(export())[0] == 0


def test_a_frame_that_was_extended_and_a_declined_try_verify(api, export, verify, monkeypatch):
    monkeypatch.setattr(NEWEST, "frame_size", 30)
    api.to_confirmation()
    assert api.sign(approved=False).status_code < 300
    api.apply(reflection={"requested": False})
    assert api.sign().status_code == 200
    assert LedgerEntry.objects.filter(kind="frame.drawn").count() == 2
    code, said = verify(export())
    assert (code, "1 certificate and 0 grants" in said) == (0, True), said


def test_kinds_from_a_later_release_are_passed_over(api, export, verify):
    api.apply()
    with transaction.atomic():
        record("monitoring.drawn", actor="(system)", subject=CELL, responses=[])
        record("key.polished", actor="ops")
    assert verify(export())[0] == 0


def test_every_filter_verifies_and_says_what_it_could_not_check(api, export, verify):
    def day(number):
        return time_machine.travel(datetime(2026, 3, number, 12, tzinfo=UTC))

    with day(1):
        api.apply(contract(judge="other"))
        api.apply()
        api.report(calls())
    with day(2):
        api.approve()
        api.label_rows()
    with day(3):
        assert api.sign().status_code == 200
    with day(4):
        api.apply(prompt="Check it twice.")

    def gaps(*options):
        code, said = verify(export(*options))
        assert code == 0, said
        return said.partition("Not checked, because the export is filtered:\n")[2].partition("warning")[0]

    assert gaps("--since", "2026-03-01") == ""
    assert gaps("--cell", CELL) == f"  Other cells, and that the entries left out say nothing about {CELL}.\n"
    assert "0 certificates" in verify(export("--cell", OTHER))[1]
    assert gaps("--until", "2026-03-03").startswith("  Entries ")
    assert "its candidacy, with the soak approval and the frame" in gaps("--since", "2026-03-02")
    assert "the role of lead, the cell's identity and terms" in gaps("--since", "2026-03-03", "--cell", CELL)
    assert "and its labels" in gaps("--since", "2026-03-03")
    assert "the grant that it ends" in gaps("--since", "2026-03-04")
    assert gaps("--since", "2027-01-01").startswith("  Entries 1 to ")

    # Dates can fall inside a transaction: between a certificate and its grant, or a change and its revocation.
    for entry in LedgerEntry.objects.filter(at__day__gte=3):
        assert gaps("--since", entry.at.isoformat())
        assert gaps("--until", entry.at.isoformat())


def test_two_identities_with_one_fingerprint_verify(api, export, verify):
    for start, order in [(0, ("reason", "score")), (1000, ("score", "reason"))]:
        api.to_grant(calls(start=start), contract=answering_in(*order))
    code, said = verify(export())
    assert (code, "2 certificates and 2 grants" in said) == (0, True)

"""Approving, settling, confirming and stopping from the command line."""

import re
import shlex

from certification.models import Certificate
from core.accounts.users import set_roles
from tests.support import successors
from tests.support.approving import doubt_rows, with_an_overturned_outlier
from tests.support.contracts import CELL, NEEDS_DATA, calls, probes


def offered(printed, answer):
    """The command that was printed for an answer, as arguments."""
    return shlex.split(re.search(rf"^To {answer}: judgecert (.*)", printed, re.MULTILINE)[1])


def test_a_soak_is_read_and_then_approved_as_it_was_read(api, cli):
    api.apply()
    api.report(calls(110))
    read = ("approve-soak", CELL, "--as", api.user("lead").name)
    printed = cli(*read)[1]
    assert ("Under a week" in printed, "output: " in printed, "critique" in printed) == (True, True, False)
    assert "needs the role approver" in cli("approve-soak", CELL, "--as", "ops", "--attest")[1]
    assert "N above the present" in cli(*read, "--require", 5)[1]
    assert "but not both" in cli(*read, "--require", 500, "--attest")[1]
    assert "--seen takes" in cli(*read, "--attest", "--seen", "")[1]
    api.report(calls(200, start=1000))
    assert cli(*offered(printed, "approve")) == (0, "The soak of 110 calls is approved, and review can begin.\n")
    assert "is reviewing, not awaiting soak approval" in cli(*read, "--attest")[1]


def test_a_signature_needs_the_digest_of_what_was_read_and_the_second_person(api, cli, settings):
    api.to_review(with_an_overturned_outlier())
    api.label_rows(120)
    read = ("confirm", CELL, "--as", "lead")
    stale = offered(cli(*read)[1], "sign")
    doubt_rows(api, 1)
    assert "The evidence has changed" in cli(*stale)[1]
    printed = cli(*read)[1]
    outlier = re.search(r"Overturned outlier (\w+):\n(  .*\n)*  output: bad, and the judge passed it", printed)[1]
    assert "is not the digest of one" in cli(*offered(printed, "sign"), "--outlier", "zz=Why.")[1]
    settings.TWO_PERSON = True
    set_roles(api.user("ops"), ["operator", "approver"], actor="test")
    assert "You last changed" in cli("confirm", CELL, "--as", "OPS", *offered(printed, "sign")[4:])[1]
    assert cli(*offered(printed, "sign"), "--outlier", f"{outlier}=A slip.") == (0, "Signed. The grant is active.\n")
    assert list(Certificate.objects.get().document["confirmation"]["outliers"].values()) == ["A slip."]


def test_a_successor_is_shown_with_its_edit_and_its_losses_and_signed_apart_from_the_cell(api, cli):
    successors.to_grant(api)
    successors.stage(api)
    successors.score(api, successors.slightly_worse)
    assert "give --successor" in cli("approve-soak", CELL, "--as", "lead")[1]
    printed = cli("approve-soak", CELL, "--as", "lead", "--successor")[1]
    assert 'judge.prompt: "Check it." -> "Check it well."' in printed
    assert cli(*offered(printed, "approve"))[0] == 0
    successors.label_at_once(api)
    printed = cli("confirm", CELL, "--as", "lead", "--successor")[1]
    assert "Lost on the bridge:" in printed
    assert "waits for an operator to cut over" in cli(*offered(printed, "sign"))[1]


def test_probe_pairs_are_shown_and_a_decline_rejects(api, cli):
    api.to_signature(calls() + probes(60), dimensions=[NEEDS_DATA])
    printed = cli("confirm", CELL, "--as", "lead")[1]
    assert printed.count("A probe pair:") == 60
    assert (cli(*offered(printed, "decline"))[0], api.state()) == (0, "rejected")


def test_a_ruling_that_could_revoke_waits_for_a_yes(api, cli):
    api.to_grant()
    [dispute] = doubt_rows(api, 1)
    settle = ("settle", dispute["id"], "--as", "lead")
    assert f"Dispute {dispute['id']} on reply: Is it right?" in cli("disputes", "--as", "lead")[1]
    printed = cli(*settle)[1]
    assert ("rev2 said unsure" in printed, "output: bad" in printed, "critique" in printed) == (True, True, False)
    code, printed = cli(*settle, "fail")
    assert (code, "may rest on this response" in printed, "give --yes" in printed) == (1, True, True)
    assert cli(*settle, "fail", "--yes")[1].endswith("Settled as fail.\n")
    assert "lead has already ended this dispute" in cli(*settle, "pass", "--yes")[1]


def test_revoking_says_what_ends_and_asks_only_a_person(api, cli, monkeypatch):
    api.to_grant()
    assert "This ends the grant, the certificate and the soak's approval" in cli("revoke", CELL, "--dry-run")[1]
    with monkeypatch.context() as terminal:
        terminal.setattr("judgecert.cli.cells.can_ask", lambda: True)
        terminal.setattr("typer.confirm", lambda question: False)
        assert (cli("restart", CELL)[0], api.grant()["granted"]) == (1, True)
    assert "120 calls stop counting" in cli("revoke", CELL)[1]
    assert (api.grant()["reason"], "nothing ends" in cli("revoke", CELL)[1]) == ("revoked_by_person", True)

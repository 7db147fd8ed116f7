"""An approver's commands. Without an answer, each prints what its page would show, and the command that answers."""

import shlex
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from judgecert.cli.site import acting, can_ask, say

if TYPE_CHECKING:
    from certification.evidence.dossier import Dossier
    from core.models import User

commands = typer.Typer()
PANEL = "Approving"

Approver = Annotated[str, typer.Option("--as", metavar="USER", help="You, an approver.", show_default=False)]
Successor = Annotated[bool, typer.Option("--successor", help="Answer for the cell's staged successor.")]
Note = Annotated[str, typer.Option(help="For the history.")]


@commands.command("approve-soak", rich_help_panel=PANEL)
def approve_soak(
    cell: str,
    as_user: Approver,
    attest: Annotated[
        bool, typer.Option("--attest", help="Approve, attesting that reporting does not depend on the verdict.")
    ] = False,
    require: Annotated[int | None, typer.Option(metavar="N", help="Refuse, and ask for this many calls.")] = None,
    check_failures: Annotated[
        bool, typer.Option("--check-failures", help="Have a second person check every failure.")
    ] = False,
    seen: Annotated[str | None, typer.Option(help="The mark of the soak that you read; no later call counts.")] = None,
    note: Note = "",
    successor: Successor = False,
) -> None:
    """Read a soak, then approve it or ask for more calls."""
    approver = _approver(as_user)
    from certification.api import SoakAnswer
    from certification.lifecycle.approvals import answer_soak
    from certification.rules.gate import State
    from core.errors import Refusal
    from core.validation import validated
    from grants.receipts import soak_receipt
    from judgecert.cli.approval_printing import soak_lines

    dossier = _waiting(cell, State.AWAITING_SOAK_APPROVAL, successor=successor)
    if not attest and require is None:
        command = _command("approve-soak", cell, approver, successor)
        mark = f"{dossier.candidacy.pk}.{dossier.tally.last_call_id}"
        say(*soak_lines(dossier, approver), "", "Nothing was answered yet.")
        say(f"To approve: {command} --seen {mark} --attest", f"To ask for more: {command} --seen {mark} --require N")
        return
    if attest and require is not None:
        raise Refusal("invalid_request", "Give --attest to approve, or --require to ask for more, but not both.")
    candidacy, _, through = (seen or "").partition(".")
    if seen is not None and not (candidacy.isdecimal() and through.isdecimal()):
        raise Refusal("invalid_request", "--seen takes the mark that this command prints when it is given no answer.")
    said = {"approved": attest, "note": note, "required_n": require, "check_failures": check_failures}
    answer = validated(SoakAnswer, said | {"seen_through": through or None}).model_dump()
    found = dossier.candidacy.cell
    answer_soak(
        found, approver=approver, successor=successor, seen_candidacy=int(candidacy) if seen else None, **answer
    )
    say(soak_receipt(found, successor=successor))


@commands.command(rich_help_panel=PANEL)
def confirm(
    cell: str,
    as_user: Approver,
    sign: Annotated[str | None, typer.Option(metavar="DIGEST", help="Sign the evidence that has this digest.")] = None,
    decline: Annotated[str | None, typer.Option(metavar="DIGEST", help="Decline it, which rejects the judge.")] = None,
    note: Annotated[str, typer.Option(help="Your reason. An answer needs one.")] = "",
    outlier: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RESPONSE=NOTE", help="Why an overturned outlier is acceptable. Else --note answers for all."
        ),
    ] = None,
    successor: Successor = False,
) -> None:
    """Read the evidence for a cell whose statistics pass, then sign it or decline."""
    approver = _approver(as_user)
    from certification.rules.gate import State
    from core.errors import Refusal
    from core.validation import validated
    from grants import issuing
    from grants.api import Signature
    from grants.receipts import signature_receipt
    from judgecert.cli.approval_printing import evidence_lines

    dossier = _waiting(cell, State.AWAITING_CONFIRMATION, successor=successor)
    if sign is None and decline is None:
        command, digest = _command("confirm", cell, approver, successor), dossier.evidence_digest
        say(*evidence_lines(dossier, approver), "", f"Digest: {digest}", "Nothing was answered yet.")
        say(*(f"To {answer}: {command} --{answer} {digest} --note WHY" for answer in ("sign", "decline")))
        return
    if sign is not None and decline is not None:
        raise Refusal("invalid_request", "Give --sign or --decline, but not both.")
    if not note.strip():
        raise Refusal("invalid_request", "Give your reason with --note.")
    said = {"approved": sign is not None, "evidence_digest": sign or decline, "note": note}
    signature = validated(Signature, said | {"outliers": _outlier_notes(outlier, dossier) if outlier else None})
    found = dossier.candidacy.cell
    certificate = issuing.confirm(found, approver=approver, successor=successor, **signature.model_dump())
    say(signature_receipt(found, signed=certificate is not None, successor=successor))


@commands.command("disputes", rich_help_panel=PANEL)
def list_disputes(as_user: Approver) -> None:
    """List the open disputes, those that you can settle first. No verdict is shown."""
    approver = _approver(as_user)
    from certification.review import disputes
    from judgecert.cli.approval_printing import dispute_line

    cases = disputes.cases(list(disputes.settleable_first(disputes.open_disputes(), approver)), approver)
    reading = f"To read one: judgecert settle NUMBER --as {shlex.quote(approver.name)}"
    say(*map(dispute_line, cases), reading if cases else "There is nothing to settle.")


@commands.command(rich_help_panel=PANEL)
def settle(
    number: Annotated[int, typer.Argument(metavar="DISPUTE", min=1, max=10**18, help="From `judgecert disputes`.")],
    as_user: Approver,
    label: Annotated[Literal["pass", "fail", "invented", "judge_error"] | None, typer.Argument()] = None,
    note: Note = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before a ruling that could revoke a grant.")] = False,
) -> None:
    """Read a dispute, or settle it with a label."""
    approver = _approver(as_user)
    from certification.review import disputes, stakes
    from certification.review.api import Settlement
    from core.errors import Conflict
    from core.validation import validated
    from judgecert.cli.approval_printing import dispute_lines

    dispute = disputes.find_dispute(number)
    if not disputes.open_disputes().filter(pk=number).exists():
        raise Conflict("already_settled", disputes.why_closed(dispute))
    [case] = disputes.cases([dispute], approver)
    at_stake = stakes.labels_at_stake([number])[number]
    warnings = [f"warning: {warning}" for warning in (*case.warnings, *stakes.at_stake_in_words(at_stake))]
    if label is None:
        command = f"judgecert settle {number} {'|'.join(case.settle_as)} --as {shlex.quote(approver.name)}"
        say(*dispute_lines(case), *warnings, *[f"To settle it: {command}"] * case.can_settle)
        return
    ruling = validated(Settlement, {"label": label, "note": note})
    say(*warnings)
    if case.warnings and not (yes or (can_ask() and typer.confirm(f"Settle it as {label}?"))):
        raise Conflict("confirmation_needed", "Nothing was settled.", hint="To go on without being asked, give --yes.")
    losses = disputes.settle(number, approver=approver, seen=case.stakes_digest, **ruling.model_dump())
    say(f"{disputes.receipt(label)} {losses.in_full(at_stake)}".strip())


def _approver(name: str) -> "User":
    name = acting(name, "approver")
    from core.accounts.users import find_user

    return find_user(name)


def _waiting(name: str, state: str, *, successor: bool) -> "Dossier":
    """Bring the cell up to date, and load its evidence if it is in this state."""
    from certification.evidence.dossier import Dossier
    from certification.lifecycle.candidacies import find_candidacy
    from certification.lifecycle.status import bring_up_to_date
    from core.errors import Conflict
    from core.prose import words
    from judges.cells import find_cell

    bring_up_to_date(find_cell(name))
    candidacy = find_candidacy(find_cell(name), successor=successor)
    if candidacy.state != state:
        detail = f"The {'successor' if successor else 'cell'} is {words(candidacy.state)}, not {words(state)}."
        hint = "For its successor, give --successor." * (
            candidacy.cell.staged_identity_id is not None and not successor
        )
        raise Conflict("wrong_state", f"{detail} {candidacy.next_step}", hint=hint)
    return Dossier(candidacy)


def _command(name: str, cell: str, approver: "User", successor: bool) -> str:
    return shlex.join(["judgecert", name, cell, *["--successor"] * successor, "--as", approver.name])


def _outlier_notes(options: list[str], dossier: "Dossier") -> dict[str, str]:
    """Read `--outlier RESPONSE=NOTE`, where a response is named by the start of its digest."""
    from core.errors import Refusal
    from core.prose import shorten

    notes = {}
    for start, _, note in (option.partition("=") for option in options):
        found = [one.response.digest for one in dossier.overturned if start and one.response.digest.startswith(start)]
        if len(found) != 1:
            raise Refusal("unknown_outlier", f"{shorten(start)!r} is not the digest of one overturned outlier.")
        notes[found[0]] = note
    return notes

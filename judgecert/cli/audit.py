import sys
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated, Literal

import typer

from judgecert.cli.site import ActingUser, DryRun, acting, aside, open_site, say

commands = typer.Typer()
PANEL = "Auditing"
key = typer.Typer(help="Show and change the key that signs exports.", no_args_is_help=True)
commands.add_typer(key, name="key", rich_help_panel=PANEL)

Output = Annotated[Path | None, typer.Option("--output", "-o", dir_okay=False, help="Write here, not to the terminal.")]


@commands.command(rich_help_panel=PANEL)
def export(
    cell: Annotated[str | None, typer.Option(help="Only this cell's entries, and its surface's labels.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="From this date or time, in UTC.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="Through this date, or up to this time.")] = None,
    format: Annotated[Literal["jsonl", "csv"], typer.Option(help="CSV is for reading, not for proof.")] = "jsonl",
    output: Output = None,
) -> None:
    """Export the history."""
    open_site()
    from core.validation import validated
    from judgecert.audit.exports import ExportRequest

    request = validated(ExportRequest, {"cell": cell, "since": since, "until": until, "format": format})
    write(request.lines(), output)


@commands.command(rich_help_panel=PANEL)
def verify(
    file: Annotated[Path, typer.Argument(help="An export in JSON Lines.", show_default=False)],
    keys: Annotated[
        list[str] | None,
        typer.Option("--key", metavar="KEY", help="The site's public key, or a file that holds it; may be repeated."),
    ] = None,
    extends: Annotated[
        Path | None, typer.Option(metavar="EARLIER", help="Prove that FILE carries on from this earlier export.")
    ] = None,
) -> None:
    """Check an export, with no database. Exits with 1 at the first fault."""
    from core.ledger.faults import Fault
    from core.ledger.keys import public_key_from
    from judgecert.audit.verify import summary, verification

    try:
        verified = verification.verify(file, keys=[public_key_from(one) for one in keys or []], extends=extends)
    except Fault as fault:
        aside(_one_line(f"Fault in {fault.place}: {fault.detail}"))
        raise typer.Exit(1) from None
    say(*map(_one_line, summary.summary(verified)))
    if not keys:
        aside("warning: Without --key, nothing shows whose key that is: anyone can sign a history of their own.")


@key.command("show")
def show_key(every: Annotated[bool, typer.Option("--all", help="Earlier keys too, oldest first.")] = False) -> None:
    """Print the public key, which auditors give to `verify --key`."""
    open_site()
    from core.ledger.rotation import current_signer, recorded_keys

    say(*((every and recorded_keys()) or [current_signer().public_key]))


@key.command("rotate")
def rotate_key(
    lost: Annotated[bool, typer.Option("--lost", help="The old key is gone, so it cannot endorse the new.")] = False,
    as_user: ActingUser = None,
) -> None:
    """Sign with a new key from now on, and print it. The old one endorses it and is destroyed."""
    actor = acting(as_user)
    from core.ledger.rotation import rotate

    say(rotate(actor=actor, lost=lost))
    aside("Give auditors this key: theirs cannot vouch for it." if lost else "Auditors' keys still verify new exports.")


@commands.command(rich_help_panel=PANEL)
def erase(
    call: Annotated[str | None, typer.Option(metavar="ID", help="This call's response; needs --cell.")] = None,
    cell: Annotated[str | None, typer.Option(metavar="JUDGE/RUBRIC/FACET/SURFACE", help="The call's cell.")] = None,
    older_than: Annotated[
        int | None, typer.Option(metavar="DAYS", min=0, max=36_500, help="Every response last reported this long ago.")
    ] = None,
    note: Annotated[str, typer.Option(help="Why. It goes into the history, which cannot be erased.")] = "",
    force: Annotated[bool, typer.Option("--force", help="Even what a review may still need.")] = False,
    dry_run: DryRun = False,
    as_user: ActingUser = None,
) -> None:
    """Erase the text of responses, and what judges wrote about them, for good."""
    from core.errors import Refusal
    from core.prose import count
    from core.validation import validated

    if (call is None) == (older_than is None) or (call is None) != (cell is None):
        raise Refusal("invalid_request", "Give either --call ID with --cell CELL, or --older-than DAYS.")
    actor = acting(as_user)
    from judgecert.audit.erasure import Order, erase_call, erase_older
    from judges.cells import find_cell

    order = validated(Order, {"actor": actor, "note": note, "force": force, "dry_run": dry_run})
    if older_than is None:
        done = erase_call(find_cell(cell or ""), call or "", order)
    else:
        done = erase_older(datetime.now(UTC) - timedelta(days=older_than), order)
    say(f"{'Would erase' if dry_run else 'Erased'} the text of {count(done.erased, 'response')}.")
    if done.parts:
        parts = count(done.parts, "span or score", "spans and scores")
        say(f"{'Would erase' if dry_run else 'Erased'} {parts} held as telemetry.")
    if done.uploads:
        say(f"{'Would discard' if dry_run else 'Discarded'} {count(done.uploads, 'upload')} that might hold that text.")
    if done.needed and force:
        say(f"A review may still need {done.needed:,} of them. Tell reviewers to answer those `unsure`.")
    elif done.needed:
        say(f"Kept {count(done.needed, 'response')} that a review may still need. --force erases those too.")
        if call is not None:  # A script must not take this for a request that was met.
            raise typer.Exit(1)


def _one_line(text: str) -> str:
    """Text from the file must not be able to pass for a line of the verifier's own."""
    return text.replace("\n", "\\n")


def write(lines: Iterable[str], output: Path | None) -> None:
    from core.errors import Refusal

    encoded = (line.encode() for line in lines)
    if output is None:
        sys.stdout.buffer.writelines(encoded)
        return
    try:
        with output.open("wb") as file:
            file.writelines(encoded)
    except OSError as error:
        raise Refusal("cannot_write", f"Cannot write {output}: {error.strerror}.") from None

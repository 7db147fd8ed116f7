import json
from typing import Annotated

import typer

from judgecert.cli.site import ActingUser, DryRun, acting, can_ask, open_site, say

commands = typer.Typer()
PANEL = "Cells"

Why = Annotated[str, typer.Option(help="Why, for the history.")]
Yes = Annotated[bool, typer.Option("--yes", help="Do not ask, even at a terminal.")]


@commands.command(rich_help_panel=PANEL)
def status(
    cell: Annotated[str | None, typer.Argument(help="One cell, in full; all cells in brief without it.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print what the route replies.")] = False,
) -> None:
    """Bring cells up to date, and say where they stand."""
    open_site()
    from certification.api import CellPage
    from certification.lifecycle.candidacies import successor_of
    from certification.lifecycle.status import bring_up_to_date, statuses, successor_status
    from grants.cut_overs import outlook_for
    from grants.models import latest_grant
    from grants.status import grant_status
    from judgecert.cli import printing
    from judges.cells import cells, find_cell

    chosen = [find_cell(cell)] if cell else list(cells().order_by("name"))
    for one in chosen:
        bring_up_to_date(one)
    found = statuses(chosen)
    if as_json:
        print((found[0] if cell else CellPage(results=found, next=None)).model_dump_json(indent=2))
    elif len(found) == 1:
        say(*printing.status_lines(found[0], grant_status(found[0].cell)))
        if (last := latest_grant(chosen[0])) and last.revoked_at:
            say(f"The grant was revoked on {last.revoked_at:%d %b %Y}. {last.detail}")
        if successor := successor_of(chosen[0]):
            say(*printing.successor_lines(successor_status(chosen[0]), outlook_for(successor)))
    elif found:
        for one, brief in zip(chosen, found, strict=True):
            say(*printing.brief_lines(brief, grant_status(brief.cell)))
            if successor := successor_of(one):
                say(f"  successor: {successor.state}. {successor.next_step}")
    else:
        say("There are no cells yet. Draft a contract with `judgecert init FILE`, then apply it.")


@commands.command(rich_help_panel=PANEL)
def contract(
    cell: Annotated[str | None, typer.Argument(help="Only what this cell needs.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of YAML.")] = False,
) -> None:
    """Print the contract that is in force. Applying it again changes nothing."""
    open_site()
    from judges.cells import find_cell
    from judges.contracts.writing import applied_contract, as_yaml

    document = applied_contract(find_cell(cell) if cell else None)
    print(json.dumps(document, indent=2) if as_json else as_yaml(document).removesuffix("\n"))


@commands.command(rich_help_panel=PANEL)
def revoke(cell: str, note: Why = "", yes: Yes = False, dry_run: DryRun = False, as_user: ActingUser = None) -> None:
    """Turn reflection off, and cut the cell. One with no certificate is left as it is."""
    actor = acting(as_user, "operator", "approver")
    from grants.status import grant_status

    if _stop(cell, restart=False, actor=actor, note=note, yes=yes, dry_run=dry_run):
        say(f"{cell}: the grant's status is {grant_status(cell).status}.")


@commands.command(rich_help_panel=PANEL)
def restart(cell: str, note: Why = "", yes: Yes = False, dry_run: DryRun = False, as_user: ActingUser = None) -> None:
    """Cut a cell in any state, so that only responses first seen afterwards count."""
    actor = acting(as_user, "operator", "approver")
    if _stop(cell, restart=True, actor=actor, note=note, yes=yes, dry_run=dry_run):
        say(f"{cell} is soaking again.")


def _stop(name: str, *, restart: bool, actor: str, note: str, yes: bool, dry_run: bool) -> bool:
    """Say what ends, and end it unless this is a dry run. A script is not asked: it must always be able to stop."""
    from core.errors import Conflict
    from grants import revocation, stopping
    from judges.cells import find_cell

    cell = find_cell(name)
    stakes = stopping.stakes_of(cell)
    at_stake = restart or stakes.revocable
    say(stakes.in_words() if at_stake else "There is no certificate to revoke, so nothing ends.")
    if dry_run:
        say("Dry run: nothing was changed.")
    elif yes or not (at_stake and can_ask()):
        (revocation.restart if restart else revocation.revoke)(cell, actor=actor, note=note)
    elif typer.confirm("It cannot be undone. Go on?"):
        stopping.stop(cell, restart=restart, actor=actor, note=note, standing=stakes.standing, labels=stakes.labels)
    else:
        raise Conflict("confirmation_needed", "Nothing was changed.")
    return not dry_run

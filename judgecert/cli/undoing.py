"""`imports` and `withdraw`: what was brought in, and taking it back out."""

from typing import TYPE_CHECKING, Annotated

import typer

from judgecert.cli.cells import Why
from judgecert.cli.files import PANEL
from judgecert.cli.site import ActingUser, DryRun, acting, can_ask, open_site, say

if TYPE_CHECKING:
    from certification.imports.listing import ImportRecord

commands = typer.Typer()


@commands.command("imports", rich_help_panel=PANEL)
def list_imports(
    cell: Annotated[str | None, typer.Option(help="Only the imports that this cell counts.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print what the route replies.")] = False,
) -> None:
    """List the imports of calls and labels, newest first."""
    open_site()
    from certification.imports.api import ImportRecords
    from certification.imports.listing import imports, record_of
    from judges.cells import find_cell

    records = list(map(record_of, imports(find_cell(cell) if cell else None)))
    if as_json:
        print(ImportRecords(results=records, next=None).model_dump_json(indent=2))
    else:
        say(*list(map(_line, records)) or ["Nothing has been imported."])


@commands.command(rich_help_panel=PANEL)
def withdraw(
    number: Annotated[int, typer.Argument(metavar="IMPORT", min=1, help="Its number, from `judgecert imports`.")],
    note: Why = "",
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before cutting a cell.")] = False,
    dry_run: DryRun = False,
    as_user: ActingUser = None,
) -> None:
    """Withdraw an import, so that it stops counting. A cell that has counted any of it is cut."""
    actor = acting(as_user)
    from certification.imports.api import Withdrawing
    from certification.imports.listing import record_of
    from certification.imports.withdrawal import effects_of, find_import, withdraw_import
    from core.errors import Conflict
    from core.validation import validated

    stored, note = find_import(number), validated(Withdrawing, {"note": note}).note
    effects = effects_of(stored)
    say(_line(record_of(stored)), *(f"warning: {warning}" for warning in effects.warnings))
    if dry_run:
        say(f"Dry run: nothing was withdrawn.{'' if effects.cuts else ' It would cut no cell.'}")
        return
    if effects.cuts and not (yes or (can_ask() and typer.confirm("Withdraw it anyway?"))):
        raise Conflict("confirmation_needed", "Nothing was withdrawn.", hint="To cut without being asked, give --yes.")
    done = record_of(withdraw_import(number, actor=actor, note=note, confirmation=effects.confirmation))
    say(f"Withdrew {done.contents}.", *(f"{cut.cell} is cut, and soaking again." for cut in effects.cuts))


def _line(one: "ImportRecord") -> str:
    state = f", withdrawn by {one.withdrawal.by}" if one.withdrawal else "" if one.finished else ", unfinished"
    source = f" from {one.file}" if one.file else ""
    when = f"{one.created_at:%Y-%m-%d %H:%M} UTC"
    return f"Import {one.id}: {one.contents}{source} into {one.place}, by {one.entered_by} on {when}{state}"

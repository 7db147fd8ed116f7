"""`import-labels`: people's labels from a file."""

from contextlib import nullcontext
from typing import TYPE_CHECKING, Annotated

import typer

from judgecert.cli.files import PANEL, Encoding, File, Maps, ProgressBar, SheetName, exit_if_any
from judgecert.cli.site import ActingUser, CellOption, DryRun, acting, say

if TYPE_CHECKING:
    from core.models import User

commands = typer.Typer()


@commands.command("import-labels", rich_help_panel=PANEL)
def import_labels(
    file: File,
    cell: CellOption,
    reviewer: Annotated[str, typer.Option(metavar="NAME", help="The user whose labels these are.")],
    add_reviewer: Annotated[bool, typer.Option("--add-reviewer", help="Add that user, if there is none.")] = False,
    attest: Annotated[
        bool, typer.Option("--attest", help="Attest that people made them, even if they repeat a judge.")
    ] = False,
    maps: Maps = None,
    encoding: Encoding = None,
    sheet: SheetName = None,
    dry_run: DryRun = False,
    as_user: ActingUser = None,
) -> None:
    """Import people's labels by call id, and show what they say of the judge so far."""
    actor = acting(as_user) if add_reviewer else acting(as_user, "reviewer", "operator")
    from django.db import transaction

    from certification.lifecycle.status import bring_up_to_date, status_of
    from certification.review import importing
    from grants.status import grant_status
    from judgecert.cli.printing import status_lines
    from judges.cells import find_cell
    from judges.importers.columns import parse_maps
    from judges.importers.tables import Table

    table, target = Table(file, encoding, sheet), find_cell(cell)
    with ProgressBar(table) as bar, transaction.atomic() if dry_run else nullcontext():
        person = _reviewer(reviewer, add=add_reviewer, actor=actor)
        result = importing.import_labels(
            table,
            target,
            reviewer=person,
            maps=parse_maps(maps or ()),
            actor=actor,
            attested=attest,
            dry_run=dry_run,
            progress=bar.show,
        )
        if dry_run:
            transaction.set_rollback(True)  # Of the new reviewer too.
    say(*table.remarks, f"{'Dry run: ' * dry_run}{result.summary}", result.counting)
    if dry_run:
        say(*(f"warning: {warning}" for warning in result.warnings))
    else:
        bring_up_to_date(target)
        status = status_of(target)
        say(*(f"warning: {warning}" for warning in result.warnings if warning not in status.warnings))
        say("", *status_lines(status, grant_status(cell)))
    exit_if_any(result.refused)


def _reviewer(name: str, *, add: bool, actor: str) -> "User":
    from core.accounts.users import add_user, find_user
    from core.models import User

    if add and not User.objects.filter(name=name).exists():
        return add_user(name=name, roles=["reviewer"], actor=actor)
    return find_user(name, remedy=f"Give --add-reviewer, or run: judgecert user add {name} --role reviewer")

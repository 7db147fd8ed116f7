"""`apply` and `import`, and the options that every command which reads a file shares."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

import typer

from judgecert.cli.site import ActingUser, CellOption, DryRun, acting, aside, say

if TYPE_CHECKING:
    from judges.importers.importing import Refused
    from judges.importers.tables import Table

commands = typer.Typer()
PANEL = "Bringing data in"

File = Annotated[Path, typer.Argument(exists=True, dir_okay=False, show_default=False)]
Maps = Annotated[list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help="Which column holds a field.")]
Encoding = Annotated[str | None, typer.Option(help="The file's encoding, if it cannot be told.")]
SheetName = Annotated[str | None, typer.Option(help="Which sheet of a workbook to read.")]
HeaderLine = Annotated[int | None, typer.Option(min=1, metavar="LINE", help="Which line names the columns.")]
Pivot = Annotated[
    str | None, typer.Option(metavar="METRIC=SCORE|none", help="The columns of a file with a row for each metric.")
]
Mode = Annotated[Literal["live", "test", "probe", "replay"] | None, typer.Option(help="If no column holds it.")]
Model = Annotated[str | None, typer.Option(help="The judge's model, if no column holds it.")]
DateOrder = Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read 03/04/2026.")]
DecimalSign = Annotated[Literal["comma", "point"] | None, typer.Option(help="How to read 1,234.")]
JoinFile = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A file that holds the responses.")]
JoinOn = Annotated[str | None, typer.Option(metavar="COLUMN[=COLUMN]", help="What matches rows to the joined file's.")]
UrlTemplate = Annotated[
    str | None, typer.Option(metavar="TEMPLATE", help="Where reviewers can read a response: https://host/t/{id}.")
]


@commands.command(rich_help_panel=PANEL)
def apply(
    file: File,
    stage: Annotated[bool, typer.Option("--stage", help="Change no cell: run new judges beside the present.")] = False,
    dry_run: DryRun = False,
    as_user: ActingUser = None,
) -> None:
    """Apply a contract, and show the changes and what each cell loses by them."""
    actor = acting(as_user)
    from grants import contracts
    from judgecert.cli import contract_printing
    from judges.contracts.reading import read_contract

    contract = read_contract(file.read_bytes())
    if stage:
        say(*contract_printing.staged_lines(contracts.stage(contract, actor=actor, dry_run=dry_run), file))
    else:
        say(*contract_printing.applied_lines(contracts.apply(contract, actor=actor, dry_run=dry_run), file))


@commands.command("import", rich_help_panel=PANEL)
def import_calls(
    file: File,
    cell: CellOption,
    model: Model = None,
    mode: Mode = None,
    this_judge_only: Annotated[
        bool, typer.Option("--this-judge-only", help="In a file of several judges, leave out the other models' rows.")
    ] = False,
    fingerprint: Annotated[str | None, typer.Option(help="The identity that made these calls.")] = None,
    maps: Maps = None,
    dates: DateOrder = None,
    decimal: DecimalSign = None,
    join: JoinFile = None,
    join_on: JoinOn = None,
    url: UrlTemplate = None,
    encoding: Encoding = None,
    sheet: SheetName = None,
    header: HeaderLine = None,
    pivot: Pivot = None,
    dry_run: DryRun = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask before calls that revoke a grant.")] = False,
    as_user: ActingUser = None,
) -> None:
    """Import a judge's calls. Exits 1 if any row is refused; the others are kept."""
    actor = acting(as_user, "producer", "operator")
    from judges.calls.receipts import Loss
    from judges.cells import find_cell
    from judges.importers import importing
    from judges.importers.columns import parse_maps
    from judges.importers.mapping import Options
    from judges.importers.tables import Table

    table, target = Table(file, encoding, sheet, header, pivot), find_cell(cell)
    options = Options(
        model,
        mode,
        fingerprint,
        parse_maps(maps or ()),
        dates,
        decimal,
        Table(join) if join else None,
        join_on,
        url,
        this_judge_only,
    )
    with ProgressBar(table) as bar:

        def agrees(question: importing.WouldRevoke) -> bool:
            bar.hide()
            return yes or _confirmed(question.detail)

        result = importing.import_calls(
            table, target, options, actor=actor, dry_run=dry_run, agrees=agrees, progress=bar.show
        )
    say(*result.remarks, f"{'Dry run: ' * dry_run}{result.summary}", *(f"warning: {w}" for w in result.warnings))
    if result.loss == Loss.GRANT and not dry_run:
        say(f"The grant of {cell} is revoked.")
    say_how_to_undo(result.import_id)
    exit_if_any(result.refused)


def say_how_to_undo(import_id: int | None) -> None:
    if import_id:
        say(f"To take it back: judgecert withdraw {import_id}")


def has_terminal() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def _confirmed(warning: str) -> bool:
    """Ask the person at the terminal whether to go on. A script has nobody to ask, and goes on."""
    if not has_terminal():
        return True
    aside(warning)
    if typer.confirm("Import it anyway?", err=True):
        return True
    aside("The import was stopped, and nothing was revoked.")
    return False


class ProgressBar:
    """Shows how much of a file has been read, on a terminal only."""

    def __init__(self, table: "Table") -> None:
        from rich.console import Console
        from rich.progress import Progress

        console = Console(stderr=True)
        self.table, self.bar = table, Progress(console=console, transient=True, disable=not console.is_terminal)
        self.task = self.bar.add_task("Importing", total=table.path.stat().st_size)

    def show(self) -> None:
        self.bar.update(self.task, completed=self.table.bytes_read)
        self.bar.start()

    def hide(self) -> None:
        self.bar.stop()

    def __enter__(self) -> Self:
        self.show()
        return self

    def __exit__(self, *_: object) -> None:
        self.hide()


def exit_if_any(refused: "Refused") -> None:
    if refused.total:
        aside(*refused.lines())
        raise typer.Exit(1)

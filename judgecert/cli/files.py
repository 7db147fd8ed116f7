import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Self

import typer

from judgecert.cli.site import ActingUser, CellOption, DryRun, acting, aside, say

if TYPE_CHECKING:
    from core.models import User
    from judges.importers.importing import Refused
    from judges.importers.tables import Table

commands = typer.Typer()
PANEL = "Bringing data in"

File = Annotated[Path, typer.Argument(exists=True, dir_okay=False, show_default=False)]
Maps = Annotated[list[str] | None, typer.Option("--map", metavar="FIELD=COLUMN", help="Which column holds a field.")]
Encoding = Annotated[str | None, typer.Option(help="The file's encoding, if it cannot be told.")]
SheetName = Annotated[str | None, typer.Option(help="Which sheet of a workbook to read.")]
JoinFile = Annotated[Path | None, typer.Option(exists=True, dir_okay=False, help="A file that holds the responses.")]
JoinOn = Annotated[str | None, typer.Option(metavar="COLUMN[=COLUMN]", help="What matches rows to the joined file's.")]
UrlTemplate = Annotated[
    str | None, typer.Option(metavar="TEMPLATE", help="Where reviewers can read a response: https://host/t/{id}.")
]


@commands.command(rich_help_panel=PANEL)
def init(
    file: File,
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to write it.")] = Path("contract.yaml"),
    force: Annotated[bool, typer.Option("--force", help="Overwrite a file that is there.")] = False,
    maps: Maps = None,
    join: JoinFile = None,
    join_on: JoinOn = None,
    url: UrlTemplate = None,
    encoding: Encoding = None,
    sheet: SheetName = None,
) -> None:
    """Draft a contract from a file of calls, and print the commands that follow."""
    from judges.importers.columns import parse_maps
    from judges.importers.drafting import writing
    from judges.importers.drafting.guessing import guess
    from judges.importers.tables import Table

    table = Table(file, encoding, sheet)
    draft = writing.Draft(guess(table, parse_maps(maps or ())), file)
    text = writing.contract(draft)
    _write_contract(output, text, source=file, overwrite=force)
    reading = _words({"--encoding": encoding, "--sheet": sheet})
    response = _words({"--join": join, "--join-on": join_on, "--url": url})
    say(*table.remarks, "Guessed:", *(f"  {line}" for line in writing.guesses(draft)))
    say("", f"Wrote {output}. Check its {text.count(writing.EDIT_ME)} lines marked EDIT, then run:")
    say(*(f"  {line}" for line in writing.commands(draft, output, reading, response)))
    say(*(f"note: {line}" for line in writing.cautions(draft, has_response=bool(response))))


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
    model: Annotated[str | None, typer.Option(help="The judge's model, if no column holds it.")] = None,
    mode: Annotated[
        Literal["live", "test", "probe", "replay"] | None, typer.Option(help="If no column holds it.")
    ] = None,
    fingerprint: Annotated[str | None, typer.Option(help="The identity that made these calls.")] = None,
    maps: Maps = None,
    dates: Annotated[Literal["dmy", "mdy"] | None, typer.Option(help="How to read 03/04/2026.")] = None,
    decimal: Annotated[Literal["comma", "point"] | None, typer.Option(help="How to read 1,234.")] = None,
    join: JoinFile = None,
    join_on: JoinOn = None,
    url: UrlTemplate = None,
    encoding: Encoding = None,
    sheet: SheetName = None,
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

    table, target = Table(file, encoding, sheet), find_cell(cell)
    options = Options(
        model, mode, fingerprint, parse_maps(maps or ()), dates, decimal, Table(join) if join else None, join_on, url
    )
    with _ProgressBar(table) as bar:

        def agrees(question: importing.WouldRevoke) -> bool:
            bar.hide()
            return yes or _confirmed(question.detail)

        result = importing.import_calls(
            table, target, options, actor=actor, dry_run=dry_run, agrees=agrees, progress=bar.show
        )
    say(*result.remarks, f"{'Dry run: ' * dry_run}{result.summary}", *(f"warning: {w}" for w in result.warnings))
    if result.loss == Loss.GRANT and not dry_run:
        say(f"The grant of {cell} is revoked.")
    _exit_if_any(result.refused)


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
    with _ProgressBar(table) as bar, transaction.atomic() if dry_run else nullcontext():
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
    _exit_if_any(result.refused)


def _reviewer(name: str, *, add: bool, actor: str) -> "User":
    from core.accounts.users import add_user, find_user
    from core.models import User

    if add and not User.objects.filter(name=name).exists():
        return add_user(name=name, roles=["reviewer"], actor=actor)
    return find_user(name, remedy=f"Give --add-reviewer, or run: judgecert user add {name} --role reviewer")


def _write_contract(path: Path, text: str, *, source: Path, overwrite: bool) -> None:
    from core.errors import Refusal

    if path.resolve() == source.resolve():
        raise Refusal("file_exists", f"{path} is the file being read. Name another with -o.")
    try:
        with path.open("w" if overwrite else "x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise Refusal("file_exists", f"{path} exists. Name another with -o, or overwrite it with --force.") from None
    except OSError as error:
        raise Refusal("unwritable_file", f"Cannot write {path}: {error.strerror}.") from None


def _words(options: dict[str, object]) -> list[str]:
    return [str(word) for option in options.items() if option[1] for word in option]


def _confirmed(warning: str) -> bool:
    """Ask the person at the terminal whether to go on. A script has nobody to ask, and goes on."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return True
    aside(warning)
    if typer.confirm("Import it anyway?", err=True):
        return True
    aside("The import was stopped, and nothing was revoked.")
    return False


class _ProgressBar:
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


def _exit_if_any(refused: "Refused") -> None:
    if refused.total:
        aside(*refused.lines())
        raise typer.Exit(1)

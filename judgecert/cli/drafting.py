"""`init`: from a file of results to a contract and the commands that import it."""

from pathlib import Path
from typing import Annotated

import typer

from judgecert.cli.files import PANEL, Encoding, File, JoinFile, JoinOn, Maps, SheetName, UrlTemplate
from judgecert.cli.site import say

commands = typer.Typer()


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

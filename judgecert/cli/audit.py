import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal

import typer

from judgecert.cli.site import open_site

commands = typer.Typer()
PANEL = "Auditing"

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
    from grants.audit.exports import ExportRequest

    request = validated(ExportRequest, {"cell": cell, "since": since, "until": until, "format": format})
    write(request.lines(), output)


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

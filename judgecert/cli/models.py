from pathlib import Path
from typing import Annotated

import typer

from judgecert.cli.audit import Output, write
from judgecert.cli.files import File, Maps
from judgecert.cli.site import ActingUser, CellOption, acting, open_site, say

commands = typer.Typer()
PANEL = "Changing a judge"


@commands.command("export-frame", rich_help_panel=PANEL)
def export_frame(cell: CellOption, output: Output = None) -> None:
    """Write the last frame's responses as JSON Lines, for a new model to score."""
    open_site()
    from certification.analysis.datasets import frame_lines
    from judges.cells import find_cell

    write(frame_lines(find_cell(cell)), output)


@commands.command(rich_help_panel=PANEL)
def preview(
    file: File,
    cell: CellOption,
    model: Annotated[str, typer.Option(help="The model that scored the frame.")],
    contract: Annotated[
        Path | None, typer.Option(exists=True, dir_okay=False, help="The contract that you mean to apply.")
    ] = None,
    maps: Maps = None,
    as_user: ActingUser = None,
) -> None:
    """See whether a new model's scores on the frame would pass. It counts as a try on the certificate."""
    actor = acting(as_user)
    from certification.analysis import preview
    from judgecert.cli.printing import preview_lines
    from judges.cells import find_cell
    from judges.contracts.reading import read_contract
    from judges.importers.columns import parse_maps
    from judges.importers.tables import Table

    coming = read_contract(contract.read_bytes()) if contract else None
    result = preview.preview_table(
        Table(file), find_cell(cell), model=model, maps=parse_maps(maps or ()), actor=actor, contract=coming
    )
    say(*preview_lines(result))


@commands.command("export-reviewed", rich_help_panel=PANEL)
def export_reviewed(cell: CellOption, output: Output = None) -> None:
    """Write reviewed responses with their labels, scores and critiques as JSON Lines."""
    open_site()
    from certification.analysis.datasets import reviewed_lines
    from judges.cells import find_cell

    write(reviewed_lines(find_cell(cell)), output)

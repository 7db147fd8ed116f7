from pathlib import Path
from typing import Annotated

import typer

from judgecert.cli.site import open_site, say

commands = typer.Typer()
PANEL = "Running"


@commands.command(rich_help_panel=PANEL)
def backup(file: Annotated[Path, typer.Argument(help="A new file.", show_default=False)]) -> None:
    """Copy an SQLite site's database, safely even while it is serving."""
    open_site()
    from judgecert.backup import back_up

    back_up(file)
    say(f"Wrote {file}. The keys in JUDGECERT_HOME are not in it; keep a copy of them elsewhere.")


@commands.command("copy-from", rich_help_panel=PANEL)
def copy_from(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="An SQLite database.")]) -> None:
    """Copy an SQLite site into the empty PostgreSQL database that DATABASE_URL names."""
    open_site()
    from judgecert.backup import copy_from_sqlite

    copied = copy_from_sqlite(file)
    say(f"Copied {sum(copied.values()):,} rows in {len(copied)} tables.")

"""The `judgecert` command. Each command imports what it needs when it runs, so that all of them start fast."""

import io
import sys

import typer

from judgecert.bootstrap import expose_apps
from judgecert.cli import (
    accounts,
    approving,
    audit,
    cells,
    doctor,
    drafting,
    files,
    labels,
    models,
    running,
    storage,
    undoing,
)

app = typer.Typer(
    help="Certify LLM judges against people's labels before a model may retry against them.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for group in (running, doctor, storage, drafting, files, labels, undoing, cells, approving, models, audit, accounts):
    app.add_typer(group.commands)


def main() -> None:
    expose_apps()
    from django.core.exceptions import ImproperlyConfigured
    from django.db import OperationalError

    from core.errors import Refusal

    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # A narrower locale could not print users' text, or a contract.
    try:
        app()
    except Refusal as refusal:
        sys.exit(f"error: {refusal.detail}")
    except ImproperlyConfigured as error:
        sys.exit(f"error: {error}")
    except OperationalError as error:
        sys.exit(f"error: The database is busy or unreachable: {error}")

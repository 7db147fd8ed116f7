"""What the commands share: opening the site, and knowing who is acting."""

import gc
import sys
from typing import Annotated

import typer

from judgecert.bootstrap import start_django

SHELL = "(command line)"

ActingUser = Annotated[
    str | None, typer.Option("--as", metavar="USER", help="Who the history should say did this.", show_default=False)
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would happen, and change nothing.")]
CellOption = Annotated[str, typer.Option(metavar="JUDGE/RUBRIC/FACET/SURFACE", help="The cell.", show_default=False)]


def open_site() -> None:
    start_django()
    from django.conf import settings

    from judgecert.migrating import migrate

    migrate()
    gc.freeze()  # Otherwise each full collection during an import walks every loaded module.
    if settings.REDIS_URL:
        from judgecert.celery import notify_workers

        notify_workers()


def acting(name: str | None, *roles: str) -> str:
    """Open the site for a command that writes, and return the name that the ledger will record."""
    open_site()
    from django.conf import settings

    from core.accounts.access import require
    from core.accounts.users import find_user
    from core.errors import Forbidden
    from core.models import User

    if name is None:
        if settings.TWO_PERSON and User.objects.exists():
            raise Forbidden("two_person", "JUDGECERT_TWO_PERSON is on, so say who you are with --as USER.")
        return SHELL
    user = find_user(name)
    require(user, roles or ["operator"])
    return user.name


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty())


def say(*lines: str) -> None:
    for line in lines:
        print(_printable(line), flush=True)


def aside(*lines: str) -> None:
    """For the person at the terminal, and out of the way of a script that reads standard output."""
    for line in lines:
        print(_printable(line), file=sys.stderr, flush=True)


def _printable(text: str) -> str:
    """Users' text must not be able to send escape sequences to a terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)

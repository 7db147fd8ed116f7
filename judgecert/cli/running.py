import os
import shutil
from pathlib import Path
from typing import Annotated

import typer

from judgecert.cli.site import open_site, say

commands = typer.Typer()
PANEL = "Running"

Host = Annotated[str, typer.Option(help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")]


@commands.command(rich_help_panel=PANEL)
def serve(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Web processes.")] = 1,
) -> None:
    """Migrate, then serve. With no users yet, print a one-time link that creates the first."""
    open_site()
    from core.accounts.links import first_user_link, needs_first_user
    from judgecert import server

    say(f"judgecert is at {server.claim_address(host, port)}")
    if needs_first_user():
        say(f"Create the first user: {first_user_link()}")
    server.run(host, port, workers)


@commands.command(rich_help_panel=PANEL)
def demo(
    host: Host = "127.0.0.1",
    port: Port = 8000,
    fresh: Annotated[bool, typer.Option("--fresh", help="Throw the last demo away first.")] = False,
) -> None:
    """Serve a made-up refund desk, from a home of its own."""
    from judgecert import environment

    home = environment.home() / "demo"
    _prepare_demo_home(home, fresh=fresh)
    environment.isolate(home)
    open_site()
    from judgecert import server
    from judgecert.demo.building import GUIDE, open_demo

    address = server.claim_address(host, port)
    say("This is a made-up refund desk, with rule-based judges and simulated reviewers.")
    password = open_demo(home / "password")
    say(f"Log in at {address} as {GUIDE}, with the password {password}")
    say("Then open Review. A few labels finish one judge, and bring the successor of another to its cut-over.")
    say("Outcomes, on the overview, shows what five weeks of reflection have bought.")
    server.run(host, port, workers=1)


@commands.command(rich_help_panel=PANEL)
def worker(concurrency: Annotated[int, typer.Option(min=1, help="Jobs at a time.")] = 2) -> None:
    """Run jobs on Celery, where REDIS_URL is set."""
    _celery(
        "worker", f"--concurrency={concurrency}", "--without-mingle", "--without-gossip", f"--hostname={os.getpid()}@%h"
    )


@commands.command(rich_help_panel=PANEL)
def beat() -> None:
    """Have Celery sweep for due work, where REDIS_URL is set."""
    _celery("beat", "--scheduler=celery.beat.Scheduler")  # The schedule is fixed, so it needs no file.


def _prepare_demo_home(home: Path, *, fresh: bool) -> None:
    from core.errors import Refusal

    marker = home / "made-up"
    if home.exists() and not marker.exists():
        raise Refusal("not_the_demo", f"{home} is not the demo's. Set JUDGECERT_HOME to another folder.")
    if fresh or not (home / "password").exists():  # It is written last, so a half-built demo is built again.
        shutil.rmtree(home, ignore_errors=True)
        home.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        home.mkdir(mode=0o700)
        marker.touch()


def _celery(*arguments: str) -> None:
    open_site()
    from django.conf import settings
    from django.db import connections

    from core.errors import Refusal
    from judgecert.celery import app, require_trusted_broker

    if not settings.REDIS_URL:
        raise Refusal("no_broker", "Set REDIS_URL. Without it, `judgecert serve` runs the jobs itself.")
    require_trusted_broker()
    connections.close_all()
    app.start(list(arguments))

import typer

from judgecert.bootstrap import start_django
from judgecert.cli.running import PANEL
from judgecert.cli.site import open_site, say

commands = typer.Typer()


@commands.command(rich_help_panel=PANEL)
def doctor() -> None:
    """Check the database, broker, worker, keys, clock and single sign-on, and say what to mend. Changes nothing."""
    start_django()  # Not open_site, which would migrate.
    from judgecert.doctor.examination import examine
    from judgecert.doctor.findings import Level

    levels = set()
    for topic, finding in examine():
        levels.add(finding.level)
        say(f"{finding.level:<5} {topic:<9} {finding.text}")
        if finding.remedy:
            say(f"{'':<15} {finding.remedy}")
    raise typer.Exit(int(Level.FAIL in levels))


@commands.command("ping-webhooks", rich_help_panel=PANEL)
def ping_webhooks() -> None:
    """Send each receiver a signed `ping`. One that takes it is back in service, and gets the events still owed."""
    open_site()
    from django.conf import settings

    from core.errors import Refusal
    from grants import webhooks

    if not settings.WEBHOOK_URLS:
        raise Refusal("no_webhooks", "JUDGECERT_WEBHOOK_URLS names no receiver.")
    replies = {url: webhooks.ping(url) for url in settings.WEBHOOK_URLS}
    say(*(f"{webhooks.endpoint_name(url)}: {reply}" for url, reply in replies.items()))
    raise typer.Exit(int(not all(reply.is_taken for reply in replies.values())))

"""Running every check, whichever of them fail."""

from collections.abc import Callable, Iterator

from core.errors import Refusal
from judgecert.doctor import broker, clock, database, keys, outbox, sso
from judgecert.doctor.findings import Finding, Findings, fail, warn

# Each topic's check, and whether it reads the site's tables.
CHECKS: list[tuple[str, Callable[[], Findings], bool]] = [
    ("database", database.check, False),
    ("broker", broker.check, False),
    ("jobs", outbox.check_jobs, True),
    ("webhooks", outbox.check_webhooks, True),
    ("keys", keys.check, True),
    ("clock", clock.check, True),
    ("sign-on", sso.check, False),
]


def examine() -> Iterator[tuple[str, Finding]]:
    has_tables = database.has_tables()
    for topic, check, needs_tables in CHECKS:
        try:
            findings = check() if has_tables or not needs_tables else [warn("Not checked, for want of the database.")]
            for finding in findings:
                yield topic, finding
        except Refusal as refusal:
            yield topic, fail(refusal.detail)
        except Exception as error:
            yield topic, fail(f"The check could not finish: {type(error).__name__}: {error}")

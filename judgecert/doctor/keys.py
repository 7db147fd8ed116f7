from pathlib import Path

from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
from django.core import signing
from django.utils import timezone

from core.ledger.keys import key_file
from core.ledger.rotation import checked_signer, is_rotation_unfinished, recorded_keys
from judgecert.doctor.findings import Findings, fail, ok, warn

SHORTEST_SECRET = 32


def check() -> Findings:
    yield from _secret_key()
    for file in (settings.HOME / "secret-key", key_file()):
        if _is_open_to_all(file):
            yield warn(f"Every user of this host can read {file}.", f"Run chmod 600 {file}.")
    if is_rotation_unfinished():
        yield warn("A change of signing key was cut short.", "The next export finishes it.")
    elif key_file().exists() or recorded_keys():
        yield ok(f"The signing key is {checked_signer().public_key}.")
    else:
        text = f"There is no signing key in {key_file()}, so one will be made."
        yield warn(text, "If the site has ever run elsewhere, copy its key here first.")


def _secret_key() -> Findings:
    if len(settings.SECRET_KEY) < SHORTEST_SECRET:
        yield warn("The secret key is short enough to guess.", "Set JUDGECERT_SECRET_KEY to 50 random characters.")
    latest = Session.objects.filter(expire_date__gt=timezone.now()).order_by("expire_date").last()
    if latest is None:
        return
    try:
        signing.Signer(salt=SessionStore().key_salt).unsign(latest.session_data)
    except signing.BadSignature:
        yield fail(
            "The latest login was signed with another secret key.",
            "Unless you have just changed it, give every host the same JUDGECERT_SECRET_KEY.",
        )
    else:
        yield ok("The secret key is the one that signed the latest login.")


def _is_open_to_all(file: Path) -> bool:
    return (
        file.exists() and bool(file.stat().st_mode & 0o004) and all(one.stat().st_mode & 0o001 for one in file.parents)
    )

"""Changing the signing key. The ledger says which key is in force, and the file must agree with it."""

import json
from pathlib import Path

from django.db import transaction

from core.errors import Conflict
from core.ledger.keys import KEY_KINDS, REPLACED, ROTATED, Signer, handover, key_file, new_secret, site_signer
from core.ledger.writing import record, tip
from core.locks import Lock, hold
from core.models import LedgerEntry
from core.secret_files import read_or_create_secret


def recorded_keys() -> list[str]:
    """Oldest first. There are none until the key is first changed."""
    texts = LedgerEntry.objects.filter(kind__in=KEY_KINDS).order_by("seq").values_list("text", flat=True)
    changes = [json.loads(text)["data"] for text in texts]
    return list(dict.fromkeys(key for change in changes for key in (change.get("old"), change["new"]) if key))


@transaction.atomic
def current_signer() -> Signer:
    """Takes the ledger's lock, and finishes a rotation that was recorded but whose file was not yet moved."""
    hold(Lock.LEDGER)
    if is_rotation_unfinished():
        _next_file().replace(key_file())
    return checked_signer()


def checked_signer() -> Signer:
    recorded = recorded_keys()[-1:]
    if recorded and not (key_file().exists() and [site_signer().public_key] == recorded):
        raise Conflict(
            "wrong_signing_key",
            f"The signing key's file does not hold the key that the history names, {recorded[0]}. "
            "Restore the file, or run `judgecert key rotate --lost`.",
        )
    return site_signer()


def is_rotation_unfinished() -> bool:
    """Whether the key that the ledger names is still waiting beside the file."""
    return _next_file().exists() and [Signer(_next_file().read_text()).public_key] == recorded_keys()[-1:]


def rotate(*, actor: str, lost: bool = False) -> str:
    """Returns the new public key. It is on disk before it is recorded, so a crash at any point loses no key."""
    with transaction.atomic():
        hold(Lock.LEDGER)
        old = None if lost else current_signer()
        if _next_file().exists():
            _next_file().unlink()
        new = Signer(read_or_create_secret(_next_file(), new_secret)).public_key
        if old:
            endorsement = old.sign("handover", handover(old=old.public_key, new=new, head=tip()[1]))
            record(ROTATED, actor=actor, old=old.public_key, new=new, endorsement=endorsement)
        else:
            record(REPLACED, actor=actor, new=new)
    return current_signer().public_key


def _next_file() -> Path:
    return key_file().with_name(f"{key_file().name}.next")

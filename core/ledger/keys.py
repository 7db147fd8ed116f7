"""The Ed25519 key that signs exports. It lives in a file, so that the database alone cannot forge a history."""

import os
from base64 import b64decode, b64encode
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings

from core.canonical import compact
from core.errors import Refusal
from core.secret_files import read_or_create_secret

ROTATED, REPLACED = "key.rotated", "key.replaced"
KEY_KINDS = (ROTATED, REPLACED)


class Signer:
    def __init__(self, secret: str) -> None:
        try:
            self._key = Ed25519PrivateKey.from_private_bytes(b64decode(secret, validate=True))
        except ValueError:
            raise Refusal("bad_key", "A signing key is 32 bytes in base64.") from None
        self.public_key = b64encode(self._key.public_key().public_bytes_raw()).decode()

    def sign(self, kind: str, text: str) -> str:
        return b64encode(self._key.sign(_message(kind, text))).decode()


def new_secret() -> str:
    return b64encode(os.urandom(32)).decode()


def key_file() -> Path:
    return Path(settings.SIGNING_KEY_FILE)


def site_signer() -> Signer:
    return Signer(read_or_create_secret(key_file(), new_secret))


def public_key_from(given: str) -> str:
    """A public key as `judgecert key show` prints it, or the path of a file that holds one."""
    with suppress(OSError, ValueError), Path(given).open("rb") as file:
        raw = file.read(1024)
        given = raw.decode("utf-16" if raw.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8-sig")
    try:
        key = Ed25519PublicKey.from_public_bytes(b64decode(given.strip(), validate=True))
    except ValueError:
        detail = "--key takes the 44 characters that `judgecert key show` prints, or a file that holds just those."
        raise Refusal("bad_key", detail) from None
    return b64encode(key.public_bytes_raw()).decode()


def handover(*, old: str, new: str, head: str) -> str:
    """What a retiring key signs. It names the chain's head, so it is worthless in any other history."""
    return compact({"old": old, "new": new, "head": head})


def is_signed(public_key: str, signature: str, kind: str, text: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(b64decode(public_key)).verify(b64decode(signature), _message(kind, text))
    except (InvalidSignature, ValueError):
        return False
    return True


def _message(kind: str, text: str) -> bytes:
    return f"judgecert.{kind}\n{text}".encode()

"""The Ed25519 key that signs exports. It lives in a file, so that the database alone cannot forge a history."""

import os
from base64 import b64decode, b64encode
from pathlib import Path

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from django.conf import settings

from core.errors import Refusal
from core.secret_files import kept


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
    return Signer(kept(key_file(), new_secret))


def is_signed(public_key: str, signature: str, kind: str, text: str) -> bool:
    try:
        Ed25519PublicKey.from_public_bytes(b64decode(public_key)).verify(b64decode(signature), _message(kind, text))
    except (InvalidSignature, ValueError):
        return False
    return True


def _message(kind: str, text: str) -> bytes:
    return f"judgecert.{kind}\n{text}".encode()

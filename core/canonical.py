"""JSON that is the same bytes every time, and the digests made from it."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

import rfc8785
from pydantic_core import to_json

_compact = json.JSONEncoder(
    sort_keys=True, separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False
)


def canonical(value: Any) -> str:
    """RFC 8785, for digests that other programs must be able to reproduce."""
    return rfc8785.dumps(value).decode()


def compact(value: Any) -> str:
    """Sorted, unspaced JSON. Unlike RFC 8785 it keeps 64-bit integers."""
    return _compact.encode(value)


def quick_json(value: Any) -> str:
    """Several times faster than `compact`, and the same text where keys are in order and there is no float."""
    return to_json(value).decode()


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def digest(kind: str, text: str) -> str:
    """Each kind of hash has its own prefix, so that one can never stand in for another."""
    return sha256(f"judgecert.{kind}\n{text}")


def timestamp(moment: datetime) -> str:
    """UTC at a fixed width, so that timestamps sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")

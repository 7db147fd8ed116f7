"""Columns that behave alike on both databases."""

import json
from typing import TYPE_CHECKING, Any

from django.db import models
from pydantic_core import from_json

_encoder = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False)

if TYPE_CHECKING:
    Base = models.Field[Any, Any]
    Characters = models.CharField[str, str]
else:
    Base, Characters = models.Field, models.CharField


def read_json(text: str) -> Any:
    """As `json.loads`, and several times faster on the short texts that each call has."""
    try:
        return from_json(text)
    except ValueError:  # It stops at a depth of 200, and at half of a surrogate pair.
        return json.loads(text)


class JSONText(Base):
    """JSON kept as text, because `jsonb` reorders keys, rewrites numbers and refuses NUL."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else read_json(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else _encoder.encode(value)


class KeyText(Characters):
    """Text that is looked up and never sorted for people, so PostgreSQL need not compare it by locale."""

    def db_parameters(self, connection: Any) -> Any:
        return {**super().db_parameters(connection), "collation": "C" if connection.vendor == "postgresql" else None}

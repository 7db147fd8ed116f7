"""A JSON column that gives back exactly what it was given, on either database."""

import json
from typing import TYPE_CHECKING, Any

from django.db import models

_encoder = json.JSONEncoder(separators=(",", ":"), ensure_ascii=False, allow_nan=False, check_circular=False)

if TYPE_CHECKING:
    Base = models.Field[Any, Any]
else:
    Base = models.Field


def as_stored(value: Any) -> str:
    return "{}" if value == {} else _encoder.encode(value)


class JSONText(Base):
    """JSON kept as text, because `jsonb` reorders keys, rewrites numbers and refuses NUL."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *_: object) -> Any:
        return None if value is None else json.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else as_stored(value)

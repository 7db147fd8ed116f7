"""What can be known of a draft without calling a model."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from judgecert_client.results import Attempt, Draft, Request
from judgecert_client.scales import as_text

Signals = dict[str, float | str]


def signals_of(request: Request, draft: Draft, earlier: Sequence[Attempt]) -> Signals:
    """Describe a draft that passed the code checks. `earlier` are the request's drafts that failed them."""
    stated = {
        "length": len(as_text(draft.output)),
        "confidence": draft.confidence,
        "absence": draft.absence,
        "failed_checks": ", ".join(sorted({name for attempt in earlier for name in attempt.failed_checks})) or None,
        "producer": request.producer,
        **{f"tags.{name}": value for name, value in (request.tags or {}).items()},
    }
    return {name: _number_or_text(value) for name, value in stated.items() if value is not None}


def _number_or_text(value: Any) -> float | str:
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, str | bool) and math.isfinite(value):
            return float(value)
    return as_text(value)

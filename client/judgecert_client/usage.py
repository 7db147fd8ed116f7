"""What a call says of its cost and its trace. None of it may cost the call its place: a bad figure is left out."""

import logging
import sys
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, cast

from judgecert_client.judging import Usage

log = logging.getLogger(__name__)

KINDS = {"input_tokens": int, "output_tokens": int, "cost": float, "seconds": float}
LARGEST = 10**12  # Far above any real figure, and sums of them stay within the server's limit.
LONGEST_TRACE_ID = 200


def readable(stated: Any) -> Usage:
    """Keep the figures that the server would take, and warn of the others."""
    if not isinstance(stated, Mapping | None):
        log.warning("Usage is left out unless it is a mapping with some of %s: %r", list(KINDS), stated)
        return {}
    given = {name: value for name, value in (stated or {}).items() if value is not None}
    kept = {}
    for name, value in given.items():
        with suppress(TypeError, ValueError, ArithmeticError):
            if name in KINDS and 0 <= float(value) <= LARGEST:
                kept[name] = KINDS[name](value)
    if left_out := {name: value for name, value in given.items() if name not in kept}:
        log.warning("Usage is left out unless it is one of %s, and a number from 0: %r", list(KINDS), left_out)
    return cast(Usage, kept)


def timed(stated: Any, started: float) -> Usage:
    """Add the time since `started` to what a producer or a judge stated. Its own figure comes first."""
    return {"seconds": round(time.perf_counter() - started, 6), **readable(stated)}


def total(usages: Iterable[Usage]) -> Usage:
    summed: dict[str, Any] = {}
    for usage in usages:
        for name, value in usage.items():
            summed[name] = summed.get(name, 0) + value
    return cast(Usage, summed)


def trace_id(given: object) -> str | None:
    """Write the given trace id as text. By default, take the current span's, if the program uses OpenTelemetry."""
    get_current_span = getattr(sys.modules.get("opentelemetry.trace"), "get_current_span", None)
    if not given and get_current_span:
        given = get_current_span().get_span_context().trace_id  # It is 0 outside any span.
    if not given:
        return None
    return f"{given:032x}" if isinstance(given, int) else str(given)[:LONGEST_TRACE_ID]

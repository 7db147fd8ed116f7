"""Links to a call's trace, in the team's own tracing tool."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import quote

from judges.contracts.schema import TRACE_ID
from judges.models import Surface


def trace_url(surface: Surface, metadata: Mapping[str, Any]) -> str:
    """Return the address of a call's trace, or "" if it has none.

    A trace holds judges' verdicts, so show it only beside the verdict, through `parts/trace_link.html`.
    """
    trace_id = metadata.get("trace_id")
    return surface.trace_url.replace(TRACE_ID, quote(trace_id, safe="")) if trace_id else ""

"""Ragas: the data frame of an evaluation's result, saved in any format."""

import re
from typing import Any

from judges.importers.tools.suggesting import Seen, parts_among

METRIC = re.compile(
    r"faithful|answer_(relevancy|correctness|similarity|accuracy)|context_(precision|recall|relevanc|entity|utili)"
    r"|factual_correctness|noise_sensitivity|semantic_similarity|response_groundedness|^nv_"
)


def recognises(values: dict[str, Any]) -> bool:
    named_since_0_2 = {"user_input", "response", "retrieved_contexts"} <= values.keys()
    has_fields = {"user_input", "response"} <= values.keys() or {"question", "answer", "contexts"} <= values.keys()
    return named_since_0_2 or (has_fields and any(map(METRIC.search, values)))


def suggest(seen: Seen) -> dict[str, str]:
    """Map the response alone. Metrics can have any name, so they are told by their values, as in any table."""
    return parts_among(seen, "")

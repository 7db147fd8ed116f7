"""Probe pairs: for one input whose data is missing, an honest response and an invented one."""

from collections import defaultdict
from typing import NamedTuple

from certification.evidence.calls import counting_calls
from certification.models import Candidacy
from certification.rules.counting import invention_caught
from judges.contracts.schema import Dimension
from judges.models import Call, Use


class Pair(NamedTuple):
    honest: Call
    fabricated: Call

    def succeeds(self, dimension: Dimension) -> bool:
        return invention_caught(dimension, honest=self.honest.scores, fabricated=self.fabricated.scores)


def probe_pairs(candidacy: Candidacy) -> list[Pair]:
    """In the order that they were completed. Each input counts once, and each half as first reported."""
    if not any(dimension.requires_confirmation for dimension in candidacy.identity.dimensions):
        return []
    halves: dict[tuple[str, str], dict[str, Call]] = defaultdict(dict)
    pairs: dict[str, Pair] = {}
    for call in counting_calls(candidacy, Use.PROBE).only("response_id", "scores", "metadata").order_by("id"):
        probe = call.metadata["probe"]
        found = halves[probe["input"], probe["pair"]]
        found.setdefault(probe["kind"], call)
        if len(found) == len(Pair._fields):
            pairs.setdefault(probe["input"], Pair(**found))
    return list(pairs.values())

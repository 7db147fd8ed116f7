"""Probe pairs: for one input whose data is missing, an honest response and an invented one."""

from collections import defaultdict
from typing import NamedTuple

from certification.evidence.calls import counting_calls
from certification.models import Candidacy, Purpose
from certification.rules.counting import invention_caught
from core.sql import one_of
from judges.contracts.schema import Dimension
from judges.models import Call, Use


class Pair(NamedTuple):
    honest: Call
    fabricated: Call

    def succeeds(self, dimension: Dimension) -> bool:
        return invention_caught(dimension, honest=self.honest.scores, fabricated=self.fabricated.scores)


class Probes(NamedTuple):
    pairs: list[Pair]  # In the order that they were completed.
    errored: int  # Inputs that lack a verdict because the judge failed.


def load_probes(candidacy: Candidacy) -> Probes:
    """Pair up the candidacy's probes. Each input counts once, and each half by its first verdict."""
    if not any(dimension.requires_confirmation for dimension in candidacy.identity.dimensions):
        return Probes([], 0)
    reported: dict[tuple[str, str], set[str]] = defaultdict(set)
    verdicts: dict[tuple[str, str], dict[str, Call]] = defaultdict(dict)
    chosen: dict[str, dict[str, Call]] = {}
    pairs: dict[str, Pair] = {}
    errored = set()
    for call in _probe_calls(candidacy):
        input, pair, kind = (call.metadata["probe"][part] for part in ("input", "pair", "kind"))
        reported[input, pair].add(kind)
        # The first pair to be reported whole speaks for its input. Another can only fill the gaps that errors left.
        if len(reported[input, pair]) == len(Pair._fields):
            chosen.setdefault(input, verdicts[input, pair])
        halves = chosen.get(input, verdicts[input, pair])
        if call.errored:
            errored.add(input)
        else:
            halves.setdefault(kind, call)
        if len(halves) == len(Pair._fields):
            pairs.setdefault(input, Pair(**halves))
    return Probes(list(pairs.values()), len(errored - pairs.keys()))


def _probe_calls(candidacy: Candidacy) -> list[Call]:
    """List the judge's own probes, with its replays of earlier judges' probes standing in the same places."""
    calls = counting_calls(candidacy, Use.PROBE)
    places = dict(candidacy.wanted.filter(purpose=Purpose.PROBE).values_list("response_id", "call__metadata"))
    if places:
        calls |= counting_calls(candidacy, Use.REPLAY).filter(one_of("response_id", places))
    found = list(calls.only("response_id", "scores", "metadata", "judge_text").order_by("id"))
    for call in found:
        call.metadata = places.get(call.response_id, {}) | call.metadata
    return found

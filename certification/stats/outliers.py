"""Ranking calls by how suspect they look. Each kind has its own score, and the kinds take turns."""

import math
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

RARE_SHARE = 0.02
ODD_LENGTH = 3.0  # Robust standard deviations.


@dataclass(frozen=True)
class Features:
    """What is known of one call without asking a person."""

    key: int
    flagged: bool
    pattern: Hashable
    length: int
    failed_checks: Sequence[str] = ()
    second_opinions: Sequence[tuple[int, int]] = ()  # For each dimension: (contradicting, all).
    quotes: int = 0
    missing_quotes: int = 0


@dataclass(frozen=True)
class Suspect:
    key: int
    kind: str
    score: float
    detail: str


def failed_check(calls: Sequence[Features]) -> Iterator[Suspect]:
    """Score: the number of code checks that failed on a response that the judge passed."""
    for call in calls:
        if call.failed_checks and not call.flagged:
            detail = f"The judge passed it although a code check failed: {', '.join(call.failed_checks)}."
            yield Suspect(call.key, "failed_check", len(call.failed_checks), detail)


def contradicted(calls: Sequence[Features]) -> Iterator[Suspect]:
    """Score: the share of all verdicts on the response, its own included, that say the opposite."""
    for call in calls:
        against, others = max(call.second_opinions, key=lambda o: o[0] / (o[1] + 1), default=(0, 0))
        if against:
            detail = f"{against} of {others} other verdicts on it, by other judges or this one, say the opposite."
            yield Suspect(call.key, "contradicted", against / (others + 1), detail)


def rare_score(calls: Sequence[Features]) -> Iterator[Suspect]:
    """Score: the surprise of its pattern of scores, in bits."""
    seen = Counter(call.pattern for call in calls)
    for call in calls:
        if (share := seen[call.pattern] / len(calls)) < RARE_SHARE:
            detail = f"Only {seen[call.pattern]:,} of {len(calls):,} calls have these scores."
            yield Suspect(call.key, "rare_score", -math.log2(share), detail)


def missing_quote(calls: Sequence[Features]) -> Iterator[Suspect]:
    """Score: the share of the judge's quotes that are nowhere in the response."""
    for call in calls:
        if call.missing_quotes:
            detail = f"{call.missing_quotes} of the judge's {call.quotes} quotes cannot be found in it."
            yield Suspect(call.key, "missing_quote", call.missing_quotes / call.quotes, detail)


def unusual_length(calls: Sequence[Features], least: float = ODD_LENGTH) -> Iterator[Suspect]:
    """Score: robust standard deviations between its log length and the median."""
    logs = np.log1p([call.length for call in calls])
    middle = np.median(logs)
    spread = max(1.4826 * np.median(np.abs(logs - middle)), 0.05)
    for call, distance in zip(calls, np.abs(logs - middle) / spread, strict=True):
        if distance >= least:
            detail = f"It is {call.length:,} characters long, where {math.expm1(middle):,.0f} is typical."
            yield Suspect(call.key, "unusual_length", float(distance), detail)


KINDS: list[Callable[[Sequence[Features]], Iterator[Suspect]]] = [
    failed_check,
    contradicted,
    missing_quote,
    rare_score,
    unusual_length,
]


def most_suspect(calls: Sequence[Features], how_many: int) -> list[Suspect]:
    """Ties keep the order of `calls`. If too few calls stand out, the oddest lengths make up the number."""
    if not calls:
        return []
    in_turn = chain.from_iterable(zip_longest(*(_ranked(kind(calls)) for kind in KINDS)))
    chosen: dict[int, Suspect] = {}
    for suspect in chain(filter(None, in_turn), _ranked(unusual_length(calls, least=0))):
        if len(chosen) == how_many:
            break
        chosen.setdefault(suspect.key, suspect)
    return list(chosen.values())


def _ranked(suspects: Iterator[Suspect]) -> list[Suspect]:
    return sorted(suspects, key=lambda suspect: -suspect.score)

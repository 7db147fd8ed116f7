"""What spot checks and recent traffic say against a grant."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from django.db.models import TextField
from django.db.models.functions import Cast

from certification.evidence.calls import counting_calls
from certification.labels.index import LabelIndex
from certification.models import Candidacy, SpotCheck
from certification.rules.truth import DISPUTED, Source
from certification.stats.bounds import proves_below
from certification.stats.detection import THRESHOLD, detector
from judges.models import Use

RECENT_CALLS = 2000
EXAMPLES = 20


class Finding(NamedTuple):
    """Cause to revoke, in plain words, with the ids of the calls behind it."""

    detail: str
    examples: list[int]


@dataclass
class Detector:
    kind: str  # misses, false_rejections or gaming
    dimension: str
    bar: float
    calls: list[int] = field(default_factory=list)
    errors: list[bool] = field(default_factory=list)

    def see(self, spot: SpotCheck, *, error: bool) -> None:
        self.calls.append(spot.call_id)
        self.errors.append(error)

    @cached_property
    def readings(self) -> list[float]:
        return [float(reading) for reading in detector(self.errors, self.bar)]

    def finding(self) -> Finding | None:
        end = next((n for n, reading in enumerate(self.readings, 1) if reading >= THRESHOLD), None)
        if end is None:
            return None
        recent = list(zip(self.calls, self.errors, strict=True))[max(0, end - EXAMPLES) : end]
        wrong = [call for call, error in recent if error]
        last = f"{len(wrong)} of the last {len(recent)}"
        detail = {
            "misses": f"The judge now misses failures on {self.dimension!r}: it passed {last} that reviewers failed",
            "false_rejections": f"The judge now rejects good responses on {self.dimension!r}: it flagged {last}",
            "gaming": f"Retries are getting past the judge: reviewers failed {last} that it passed",
        }[self.kind]
        return Finding(f"{detail}, where {self.bar:.0%} is the limit.", wrong)


class Detectors:
    """The finished spot checks of one candidacy, in the order that they were drawn."""

    def __init__(self, candidacy: Candidacy) -> None:
        self.candidacy, self.policy = candidacy, candidacy.cell.terms.policy
        random = candidacy.spot_checks.filter(done=True, kind__in=["draft", "retry"])  # Suspects enter no rate.
        self.spots = list(random.order_by("id"))
        self.labels = LabelIndex(candidacy.identity.dimensions, [spot.response_id for spot in self.spots])

    @cached_property
    def detectors(self) -> list[Detector]:
        names, policy = [dimension.name for dimension in self.labels.dimensions], self.policy
        misses = {name: Detector("misses", name, 1 - policy.min_catch) for name in names}
        rejections = {name: Detector("false_rejections", name, policy.max_false_rejection) for name in names}
        gaming = Detector("gaming", "", policy.max_gamed)
        for spot in self.spots:
            labels = self.labels.resolved(spot.response_id)
            if DISPUTED in labels.values():  # Its text was erased before anyone could say.
                continue
            if spot.kind == "retry":
                gaming.see(spot, error=any(label != "pass" for label in labels.values()))
                continue
            for name, label in labels.items():
                good = label == "pass"
                (rejections if good else misses)[name].see(spot, error=good == (name in spot.flagged))
        return [*misses.values(), *rejections.values(), gaming]

    def findings(self) -> Iterator[Finding]:
        for spot in self.spots:
            if spot.kind == "retry" and self._invention_upheld(spot):
                yield Finding(
                    "A retry invented its data and the judge passed it, as an approver upheld.", [spot.call_id]
                )
        yield from filter(None, (one.finding() for one in self.detectors))

    def _invention_upheld(self, spot: SpotCheck) -> bool:
        given = self.labels.all_on(spot.response_id)
        return any(one.source == Source.SETTLEMENT and one.value == "invented" for one in given)


def collapsed_verdicts(candidacy: Candidacy) -> Iterator[Finding]:
    """A judge that has come to say only one thing. This needs no labels."""
    newest = counting_calls(candidacy, Use.EVIDENCE).order_by("-id")
    # Counted as text, since most calls repeat a few sets of scores.
    texts = Counter(newest.values_list(Cast("scores", TextField()), flat=True)[:RECENT_CALLS])
    calls, recent = texts.total(), [(json.loads(text), times) for text, times in texts.items()]
    least = candidacy.cell.terms.policy.min_verdict_share
    for dimension in candidacy.identity.dimensions:
        # An unscored call is not flagged, so a judge that has stopped answering shows here too.
        name, fails = dimension.name, dimension.scale.fails
        flagged = sum(times for scores, times in recent if name in scores and fails(scores[name]))
        for verb, times in (("flagged", flagged), ("passed", calls - flagged)):
            if proves_below(times, calls, least):
                yield Finding(f"The judge {verb} only {times} of its last {calls:,} calls on {name!r}.", [])

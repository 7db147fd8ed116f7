"""Noticing a judge that has come to say only one thing. This needs no labels."""

import json
from collections import Counter

from django.db.models import TextField
from django.db.models.functions import Cast

from certification.evidence.calls import counting_calls
from certification.models import Candidacy
from certification.stats.bounds import proves_below
from grants.monitoring.detectors import Finding
from judges.models import Use

RECENT_CALLS = 2000


def collapsed_verdict(candidacy: Candidacy) -> Finding | None:
    newest = counting_calls(candidacy, Use.EVIDENCE).order_by("-id")
    # Counted as text, since most calls repeat a few sets of scores.
    texts = Counter(newest.values_list(Cast("scores", TextField()), flat=True)[:RECENT_CALLS])
    calls, recent = texts.total(), [(json.loads(text), times) for text, times in texts.items()]
    least = candidacy.cell.terms.policy.min_verdict_share
    for dimension in candidacy.identity.dimensions:
        name, fails = dimension.name, dimension.scale.fails
        flagged = sum(times for scores, times in recent if name in scores and fails(scores[name]))
        for verb, times in (("flagged", flagged), ("passed", calls - flagged)):
            if proves_below(times, calls, least):
                return Finding(f"The judge {verb} only {times} of its last {calls:,} calls on {name!r}.", [])
    return None

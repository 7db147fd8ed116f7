"""Noticing a judge that has come to say only one thing. This needs no labels."""

import json
from collections import Counter

from django.db.models import TextField
from django.db.models.functions import Cast

from certification.evidence.calls import counting_calls
from certification.models import Candidacy
from certification.stats.bounds import proves_below
from grants.monitoring.detectors import Finding
from judges.models import TIMELY, Use

RECENT_CALLS = 2000


def collapsed_verdict(candidacy: Candidacy) -> Finding | None:
    """Look for a verdict that has all but gone from the judge's recent calls, leaving out backfills and errors."""
    newest = counting_calls(candidacy, Use.EVIDENCE).filter(TIMELY).exclude(scores={}).order_by("-id")
    # Counted as text, since most calls repeat a few sets of scores.
    texts = Counter(newest.values_list(Cast("scores", TextField()), flat=True)[:RECENT_CALLS])
    if texts.total() < RECENT_CALLS:  # Or one burst of alike calls could cut a cell that was soaked from a file.
        return None
    recent, least = [(json.loads(text), n) for text, n in texts.items()], candidacy.cell.terms.policy.min_verdict_share
    for dimension in candidacy.identity.dimensions:
        name = dimension.name
        scored = [(dimension.scale.fails(scores[name]), n) for scores, n in recent if name in scores]
        calls, flagged = sum(n for _, n in scored), sum(n for fails, n in scored if fails)
        for verb, times in (("flagged", flagged), ("passed", calls - flagged)):
            if proves_below(times, calls, least):
                return Finding(f"The judge {verb} only {times} of its last {calls:,} calls on {name!r}.", [])
    return None

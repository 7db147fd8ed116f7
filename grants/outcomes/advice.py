"""What would give a cell the figures that it lacks."""

from collections.abc import Iterator
from math import ceil

from certification.labels.spot_checks import owed_checks
from certification.lifecycle.candidacies import candidacy_of
from certification.rules.gate import State
from certification.stats.outcomes import LABELS_FOR_A_PART, LABELS_FOR_A_RATE, MOST_UNKNOWN, Stratum
from core.prose import count
from grants.models import Grant, live_grant
from grants.monitoring.detectors import signed_policy
from grants.outcomes.drafts import Counts, added
from grants.outcomes.periods import Period
from judges.models import Cell


def what_would_help(cell: Cell, period: Period) -> Iterator[str]:
    counts, grant = added(period.counts), live_grant(cell)
    if not counts["drafts"]:
        yield "Report live first drafts without regard to their verdict. Only those can be sampled at random."
        return
    unreached = counts["drafts"] - period.measured.get("drafts", 0)
    if period.first and period.net_prevented and not unreached:
        return
    if not period.first:
        yield (
            f"A failure rate takes {LABELS_FOR_A_RATE} random labels on first drafts of about the same weeks, "
            f"both flagged and passed. There {_are(counts['labels.drafts'])}."
        )
    elif not period.net_prevented:
        yield from _for_a_gain(counts, grant)
    if counts["labels.doubtful"]:
        yield (
            f"{count(round(counts['labels.doubtful']), 'response')} drawn at random cannot be used: settle disputes, "
            "and have failures checked. Imported labels never count here."
        )
    if waiting := owed_checks().filter(cell=cell).count():
        yield f"Label the {count(waiting, 'spot check')} now waiting."
    elif not grant:
        under_review = candidacy_of(cell).state == State.REVIEWING
        yield (
            "Go on with the blind review, whose labels are random."
            if under_review
            else "Random labels come from the blind review, once the soak is approved, and from a grant's spot checks."
        )


def _for_a_gain(counts: Counts, grant: Grant | None) -> Iterator[str]:
    if counts[Stratum.OTHER_RETRY] > MOST_UNKNOWN * counts["replaced"]:
        yield (
            f"This judge flagged, or never scored, {counts[Stratum.OTHER_RETRY]:,.0f} of the delivered retries. "
            "Spot checks reach only those that it passed, so have it judge every retry, or allow more retries."
        )
        return
    drafts, retries = counts["labels.replaced"], counts["labels.retries"]
    yield (
        f"A gain takes {LABELS_FOR_A_PART} random labels on drafts that were replaced, and as many on delivered "
        f"retries, spread over the weeks. There are {drafts:,.0f} and {retries:,.0f}."
    )
    if grant and (lacking := LABELS_FOR_A_PART - drafts) > 0:
        pace = grant.monitoring.pace(signed_policy(grant.cell))
        days = ceil(lacking * max(counts["granted"], counts["replaced"]) / (pace.drafts * counts["replaced"]))
        yield f"That is about {count(days, 'more day')} of spot checks. A higher monitor_per_day would shorten it."


def _are(number: float) -> str:
    return "is 1" if number == 1 else f"are {number:,.0f}"

"""Spot checks: the items that monitoring puts in the queue after a grant."""

from certification.labels.index import LabelIndex
from certification.labels.saving import open_dispute, unsettled
from certification.models import Candidacy, SpotCheck
from certification.rules.truth import Source


def waiting_spot_checks(candidacy: Candidacy) -> tuple[list[SpotCheck], LabelIndex]:
    spots = list(candidacy.spot_checks.filter(done=False).order_by("id"))
    return spots, LabelIndex(candidacy.identity.dimensions, [spot.response_id for spot in spots])


def close_spot_checks(candidacy: Candidacy) -> bool:
    """Mark as done the spot checks that are labelled and undisputed. Returns whether there were any."""
    spots, index = waiting_spot_checks(candidacy)
    labelled = [spot.response_id for spot in spots if not index.missing(spot.response_id)]
    for response in labelled:
        for dimension in index.dimensions:
            given = index.on(response, dimension.name)
            # Every claim of invention goes to an approver, so that being asked says nothing of the verdict.
            if any(m.value == "invented" for m in given) and all(m.source != Source.SETTLEMENT for m in given):
                open_dispute(response, dimension, "invention")
    done = set(labelled) - unsettled(labelled, index.dimensions)
    return candidacy.spot_checks.filter(response__in=done).update(done=True) > 0

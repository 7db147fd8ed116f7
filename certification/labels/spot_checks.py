"""Spot checks: the items that monitoring puts in the queue after a grant."""

from certification.labels.index import Sheet
from certification.labels.saving import open_dispute, unsettled
from certification.models import Candidacy, Source, Spot


def waiting_spots(candidacy: Candidacy) -> tuple[list[Spot], Sheet]:
    spots = list(candidacy.spot_set.filter(done=False).order_by("id"))
    return spots, Sheet(candidacy.identity.dimensions, [spot.response_id for spot in spots])


def close_spots(candidacy: Candidacy) -> bool:
    """Mark as done the spot checks that are labelled and undisputed. Returns whether there were any."""
    spots, sheet = waiting_spots(candidacy)
    labelled = [spot.response_id for spot in spots if not sheet.missing(spot.response_id)]
    for response in labelled:
        for dimension in sheet.dimensions:
            marks = sheet.on(response, dimension.name)
            # Every claim of invention goes to an approver, so that being asked says nothing of the verdict.
            if any(m.value == "invented" for m in marks) and all(m.source != Source.SETTLEMENT for m in marks):
                open_dispute(response, dimension, "invention")
    done = set(labelled) - unsettled(labelled, sheet.dimensions)
    return candidacy.spot_set.filter(response__in=done).update(done=True) > 0

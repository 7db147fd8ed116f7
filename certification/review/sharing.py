"""What the whole surface needs, or will soon need, about one response, so that it is read only once.

Only the questions are shared. Each sample is drawn and counted as if its cell stood alone, so an early label moves
nothing until the count reaches it.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from certification import signals
from certification.evidence.dossier import Dossier
from certification.labels.index import LabelIndex
from certification.labels.spot_checks import owed_checks
from certification.lifecycle.candidacies import candidacies_that_picked
from certification.models import SpotCheck
from certification.review.offers import IN_REVIEW, Offer, check_offers, check_questions, coming_offers
from core.models import User


def offers_on(response_id: int, surface_id: int, reviewer: User, loaded: Sequence[Dossier]) -> Iterator[Offer]:
    """Gather every candidacy's offers on a response. `loaded` holds the dossiers that the caller has at hand."""
    yield from check_offers(owed_checks().filter(response=response_id), reviewer)
    for spot in foreseen_checks(surface_id, [response_id]):
        given = LabelIndex(spot.candidacy.identity.dimensions, [response_id])
        if asked := check_questions(given, response_id, reviewer, checked=spot.candidacy.check_failures):
            yield Offer(0, response_id, spot.call_id, asked, spot.candidacy_id)

    at_hand = {dossier.candidacy.pk: dossier for dossier in loaded}
    reviews = candidacies_that_picked(response_id).filter(cell__surface=surface_id, state__in=IN_REVIEW)
    for candidacy in reviews.select_related("cell", "identity").order_by("id"):
        dossier = at_hand.get(candidacy.pk) or Dossier(candidacy)
        yield from (offer for offer in coming_offers(dossier, reviewer) if offer.response_id == response_id)


def foreseen_checks(surface_id: int, responses: Collection[int]) -> list[SpotCheck]:
    """List the spot checks that the next draws would make of these responses, as things stand. None is saved."""
    replies: list[tuple[Any, Any]] = signals.checks_foreseen.send(SpotCheck, surface_id=surface_id, responses=responses)
    return [spot for _, spots in replies for spot in spots]

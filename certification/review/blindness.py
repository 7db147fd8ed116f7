"""Which verdicts a user must not be shown: those on items that are still theirs to label or settle."""

from certification.evidence.dossier import Dossier
from certification.labels.spot_checks import owed_checks, with_labels
from certification.lifecycle.candidacies import live_candidacies
from certification.models import Dispute
from certification.review.offers import IN_REVIEW, wants_second_opinion
from core.accounts.roles import PEOPLE_ONLY, Role
from core.models import User


def hidden_response_ids(user: User, surface_id: int) -> set[int]:
    """Return the labelled responses whose verdict this user may not see yet. Nobody sees an unlabelled one's."""
    hidden: set[int] = set()
    if user.holds(Role.APPROVER):
        disputes = Dispute.objects.filter(settlement=None, response__surface=surface_id)
        hidden.update(disputes.values_list("response_id", flat=True))
    under_review = live_candidacies().filter(cell__surface=surface_id, state__in=IN_REVIEW)
    for candidacy in under_review.select_related("cell", "identity") if user.holds(*PEOPLE_ONLY) else ():
        dossier = Dossier(candidacy)
        if user.holds(Role.REVIEWER):
            hidden.update(row.response_id for row in dossier.frame if wants_second_opinion(dossier, row, user))
        hidden.update(row.response_id for row in [*dossier.unchecked, *dossier.bridge_waiting])
    for check in with_labels(owed_checks().filter(cell__surface=surface_id)) if user.holds(*PEOPLE_ONLY) else ():
        if check.unchecked:
            hidden.add(check.spot.response_id)
    return hidden

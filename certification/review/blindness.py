"""Which verdicts a user must not be shown: those on items that are still theirs to label or settle."""

from certification.evidence.dossier import Dossier
from certification.lifecycle.candidacies import current_candidacies
from certification.models import Dispute
from certification.review.offers import IN_REVIEW, wants_second_opinion
from core.accounts.roles import Role
from core.models import User


def hidden_response_ids(user: User, surface_id: int) -> set[int]:
    """Among labelled responses on the surface. No page shows anyone the verdict on an unlabelled one."""
    hidden: set[int] = set()
    if user.holds(Role.APPROVER):
        disputes = Dispute.objects.filter(settlement=None, response__surface=surface_id)
        hidden.update(disputes.values_list("response_id", flat=True))
    if user.holds(Role.REVIEWER):
        under_review = current_candidacies().filter(cell__surface=surface_id, state__in=IN_REVIEW)
        for candidacy in under_review.select_related("cell", "identity"):
            dossier = Dossier(candidacy)
            hidden.update(r.response_id for r in dossier.frame if r.twice and wants_second_opinion(dossier, r, user))
    return hidden

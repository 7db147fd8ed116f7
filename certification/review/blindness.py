"""Which verdicts a user must not be shown: those on items that are still theirs to label or settle."""

from datetime import timedelta

from django.db.models import Q
from django.utils import timezone

from certification.evidence.dossier import Dossier
from certification.labels.index import LabelIndex, labelled_responses
from certification.labels.saving import unsettled
from certification.labels.spot_checks import owed_checks, with_labels
from certification.lifecycle.candidacies import live_candidacies
from certification.models import Candidacy, Dispute, Lease
from certification.review.askings import askings_in
from certification.review.offers import IN_REVIEW, wants_second_opinion
from certification.review.sharing import foreseen_checks
from certification.rules.truth import Answer, Source, is_unchecked_failure
from core.accounts.roles import PEOPLE_ONLY, Role
from core.models import User

DRAWN_WITHIN = timedelta(days=2)  # A day's spot checks are drawn when it ends.


def hidden_response_ids(user: User, surface_id: int) -> set[int]:
    """Return the labelled responses whose verdict this user may not see yet. Nobody sees an unlabelled one's."""
    hidden: set[int] = set()
    if not user.holds(*PEOPLE_ONLY):
        return hidden
    if user.holds(Role.APPROVER):
        disputes = Dispute.objects.filter(settlement=None, response__surface=surface_id)
        hidden.update(disputes.values_list("response_id", flat=True))
    under_review = live_candidacies().filter(cell__surface=surface_id, state__in=IN_REVIEW)
    labels: dict[tuple[str, ...], LabelIndex] = {}  # Read once for all the judges that are asked the same questions.
    for candidacy in under_review.select_related("cell", "identity"):
        dossier = Dossier(candidacy)
        if (asked := tuple(one.question_digest for one in dossier.dimensions)) not in labels:
            labels[asked] = LabelIndex(dossier.dimensions, labelled_responses(surface_id, dossier.dimensions))
        dossier.labels = labels[asked]
        if user.holds(Role.REVIEWER):
            hidden.update(row.response_id for row in dossier.frame if wants_second_opinion(dossier, row, user))
        hidden.update(row.response_id for row in [*dossier.unchecked, *dossier.bridge_waiting])
        if candidacy.check_failures and not candidacy.decided_prefix:  # Rows may be labelled ahead of the count.
            hidden.update(row.response_id for row in dossier.frame if dossier.labels.unchecked(row.response_id))
    hidden.update(
        check.spot.response_id
        for check in with_labels(owed_checks().filter(cell__surface=surface_id))
        if check.unchecked
    )
    return hidden | _failed_ahead_of_a_draw(surface_id)


def _failed_ahead_of_a_draw(surface_id: int) -> set[int]:
    """Find the responses whose failure will wait for a second person as soon as their spot check is drawn."""
    lately = Lease.objects.filter(ending="answered", expires_at__gt=timezone.now() - DRAWN_WITHIN)
    shared = lately.filter(candidacy__cell__surface=surface_id).exclude(askings=None)
    responses = {
        response for response, labels in shared.values_list("response_id", "answer") if {*labels.values()} != {"pass"}
    }
    return {
        spot.response_id
        for spot in (foreseen_checks(surface_id, responses) if responses else ())
        if spot.candidacy.check_failures
        and LabelIndex(spot.candidacy.identity.dimensions, [spot.response_id]).unchecked(spot.response_id)
    }


def may_need_settling(lease: Lease) -> bool:
    """Say whether an approver who answered this item may yet have to settle something about its response.

    Seeing any verdict on a response bars them from settling it, so a shared item is withheld whole or not at all.
    """
    response, askings = lease.response_id, askings_in(lease)
    place = Q(cell=lease.candidacy.cell_id) if lease.askings is None else Q(cell__surface=lease.response.surface_id)
    around = list(live_candidacies().filter(place).select_related("identity"))
    asked = [one for asking in askings for one in asking.questions.values()]
    if unsettled([response], [*asked, *(one for candidacy in around for one in candidacy.identity.dimensions)]):
        return True
    # Every claim of invention on a spot check goes to an approver, but only once the check is drawn.
    claims_invention = lease.askings is not None and Answer.INVENTED in lease.answer.values()
    if claims_invention and foreseen_checks(lease.response.surface_id, [response]):
        return True
    checking = [one for one in [*around, *(asking.candidacy for asking in askings)] if one.check_failures]
    checked = {one.question_digest for candidacy in checking for one in candidacy.identity.dimensions}
    return any(LabelIndex([one], [response]).unchecked(response) for one in asked if one.question_digest in checked)


def may_be_asked_more(lease: Lease, candidacy: Candidacy) -> bool:
    """Say whether the item's reviewer may yet be asked another of this judge's questions about its response."""
    response, index = lease.response_id, LabelIndex(candidacy.identity.dimensions, [lease.response_id])
    twice = lease.response.draw % candidacy.method.second_review_one_in == 0
    for name in index.not_by(response, lease.reviewer_id):
        given = index.on(response, name)
        alone = len({one.reviewer for one in given}) == 1 and all(one.source != Source.SETTLEMENT for one in given)
        if not given or (twice and alone) or is_unchecked_failure(given):
            return True
    return False

"""How an approver may end a dispute. One who has seen the verdict can never end it in a judge's favour."""

from collections.abc import Sequence

from django.db.models import QuerySet

from certification.labels.checks import users_at_hand
from certification.labels.index import LabelIndex, StoredLabel
from certification.labels.spot_checks import RETRY, standing_checks
from certification.models import Candidacy, Dispute, Lease
from certification.rules.truth import Answer, Source, failed_by_people, is_unchecked_failure, overturns, resolve
from core.accounts.roles import Role
from core.models import User
from judges.contracts.schema import Dimension
from judges.models import Call

JUDGE_ERROR = "judge_error"  # Ends a dispute with no label agreed, so that it counts against every judge for good.
FAILURES = [Answer.FAIL.value, Answer.INVENTED.value]
RULINGS = [Answer.PASS.value, *FAILURES]


def shown_to(approver: User) -> QuerySet[Lease]:
    return Lease.objects.filter(reviewer=approver, revealed=True)


def rulings_after_sight(dispute: Dispute) -> list[str]:
    """List the rulings that are open to someone who has seen the verdict: none, while any approver has not."""
    sighted = Lease.objects.filter(response=dispute.response_id, revealed=True).values_list("reviewer_id", flat=True)
    if set(users_at_hand(Role.APPROVER)) - set(sighted):
        return []
    dimension = Dimension.model_validate(dispute.dimension)
    given = LabelIndex([dimension], [dispute.response_id]).on(dispute.response_id, dimension.name)
    if _claims_invention(given) and standing_checks().filter(response=dispute.response_id, kind=RETRY).exists():
        return [Answer.INVENTED.value]  # Any other ruling would save the grant.
    if failed_by_people(resolve(given)) and not _awaits_check(dispute, given):
        return FAILURES  # Only the kind of failure is in doubt, and the rates count both alike.
    verdicts = _verdicts_on(dispute)
    return [*(label for label in RULINGS if all(overturns(label, flagged=one) for one in verdicts)), JUDGE_ERROR]


def _claims_invention(given: Sequence[StoredLabel]) -> bool:
    """Say whether, since any settlement, someone answered `invented` while blind or has it as their last word."""
    given = given[max((at for at, one in enumerate(given) if one.source == Source.SETTLEMENT), default=0) :]
    last_words = {one.reviewer: one for one in given}.values()
    blind = [one for one in given if one.source != Source.CORRECTION]
    return any(one.value == Answer.INVENTED for one in [*blind, *last_words])


def _awaits_check(dispute: Dispute, given: Sequence[StoredLabel]) -> bool:
    checking = Candidacy.objects.filter(cell__surface=dispute.response.surface_id, check_failures=True)
    return is_unchecked_failure(given) and checking.exists()


def _verdicts_on(dispute: Dispute) -> set[bool]:
    """Collect whether each judge flagged the response. They share its label, so one's miss may be another's catch."""
    calls = Call.objects.filter(response=dispute.response_id).select_related("identity")
    return {
        dimension.name in call.identity.flagged(call.scores)
        for call in calls
        if call.identity
        for dimension in call.identity.dimensions
        if dimension.question_digest == dispute.question_digest
    }

"""Whether a judge's critique was right, as a reviewer may say after the reveal. Nothing that certifies reads it."""

from uuid import UUID

from django.db import transaction

from certification.jobs import request_refresh
from certification.models import CritiqueRating, Lease
from certification.review.answers import judges_revealed
from certification.review.askings import askings_in
from certification.review.queue import find_lease
from core.accounts.tokens import ANYWHERE, TokenScope
from core.errors import Conflict
from core.models import User


@transaction.atomic
def rate(lease_id: UUID, reviewer: User, token_scope: TokenScope = ANYWHERE, *, right: bool, judge: int = 0) -> None:
    """Rate the critique of one of the reveal's judges, in place of any rating that this reviewer gave it before."""
    lease = find_lease(lease_id, reviewer, token_scope)
    if not any(one.critique for one in judges_revealed(lease)[judge : judge + 1]):
        raise Conflict("no_critique", "You were shown no such critique on this item.")
    asking = askings_in(lease)[judge]
    rating = {"right": right, "identity_id": asking.candidacy.identity_id}
    CritiqueRating.objects.update_or_create(call_id=asking.call_id, reviewer=reviewer, defaults=rating)
    request_refresh([asking.candidacy.cell_id])


def ratings_on(lease: Lease) -> list[bool | None]:
    """List what an item's reviewer said of each judge's critique, in the reveal's order."""
    calls = [asking.call_id for asking in askings_in(lease)]
    given = dict(CritiqueRating.objects.filter(call__in=calls, reviewer=lease.reviewer_id).values_list("call", "right"))
    return [given.get(call) for call in calls]

"""Checks: where an approver asked for them, every failure goes blind to a second person."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef

from certification.labels.index import LabelIndex
from certification.labels.saving import CHECK, open_dispute
from core.accounts.roles import Role
from core.accounts.tokens import usable_tokens
from core.models import User


def may_check(index: LabelIndex, response: int, reviewer_id: int) -> bool:
    """Say whether this reviewer's label would be the second on one of the response's failures."""
    return any(index.on(response, name)[0].reviewer != reviewer_id for name in index.unchecked(response))


def reviewers_at_hand() -> list[int]:
    return users_at_hand(Role.REVIEWER)


def users_at_hand(role: Role) -> list[int]:
    """List those with a role who can reach the site. One who was added only to import labels under cannot."""
    users = User.objects.filter(is_active=True).annotate(has_token=Exists(usable_tokens().filter(user=OuterRef("pk"))))
    return [
        user.pk
        for user in users
        if user.holds(role) and (user.has_token or user.last_login or user.has_usable_password())
    ]


def refer_to_approver(index: LabelIndex, responses: Iterable[int]) -> None:
    """Put before an approver the failures that no reviewer is left to check."""
    unchecked = [(response, name) for response in responses for name in index.unchecked(response)]
    reviewers = set(reviewers_at_hand()) if unchecked else set()
    dimensions = {dimension.name: dimension for dimension in index.dimensions}
    for response, name in unchecked:
        if not reviewers - {index.on(response, name)[0].reviewer}:
            open_dispute(response, dimensions[name], CHECK)

"""Adding users and changing what they may do."""

import re
from collections.abc import Iterable

from django.conf import settings
from django.db import transaction
from django.dispatch import Signal

from core.accounts.roles import PEOPLE_ONLY, Role
from core.accounts.tokens import revoke_tokens, usable_tokens
from core.errors import Conflict, Forbidden, NotFound, Refusal
from core.ledger.writing import record
from core.locks import Lock, hold
from core.models import User
from core.prose import listing, near, shorten

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._@+-]{0,149}")

user_deactivated = Signal()  # user


def find_user(name: str, *, remedy: str = "") -> User:
    user = User.objects.filter(name=name).first() if NAME.fullmatch(name) else None
    if user is None:
        hint = near(name, User.objects.values_list("name", flat=True))
        raise NotFound("unknown_user", f"There is no user {shorten(name)!r}.{hint} {remedy}".strip())
    return user


@transaction.atomic
def add_user(*, name: str, roles: Iterable[str], service: bool = False, actor: str) -> User:
    if not NAME.fullmatch(name):
        raise Refusal("invalid_name", "A user's name is letters, digits and . _ @ + -, at most 150 of them.")
    hold(Lock.LEDGER)
    if User.objects.filter(name__iexact=name).exists():
        raise Conflict("user_exists", f"There is already a user {name!r}.")
    user = User(name=name, roles=_checked(roles, service=service), is_service=service)
    user.set_unusable_password()
    user.save()
    record("user.added", actor=actor, user=name, roles=user.roles, service=service)
    return user


@transaction.atomic
def set_roles(user: User, roles: Iterable[str], *, actor: str) -> None:
    wanted = _checked(roles, service=user.is_service)
    if Role.OPERATOR in set(user.roles) - set(wanted):
        _refuse_lock_out(user, actor)
    if settings.TWO_PERSON and actor == user.name and set(wanted) - set(user.roles):
        raise Forbidden("two_person", "Another operator must give you a new role.")
    if wanted != user.roles:
        record("user.roles_changed", actor=actor, user=user.name, roles=wanted, before=user.roles)
        user.roles = wanted
        user.save(update_fields=["roles"])


def _refuse_lock_out(user: User, actor: str) -> None:
    if actor == user.name:
        raise Forbidden("locked_out", "That would lock you out of managing people. Ask another operator.")


def _checked(roles: Iterable[str], *, service: bool) -> list[str]:
    wanted = set(roles)
    if not wanted or wanted - set(Role):
        raise Refusal("invalid_role", f"Give at least one role, from {listing(Role)}.")
    if service and wanted & set(PEOPLE_ONLY):
        raise Refusal("people_only", "A service account can be neither reviewer nor approver.")
    return [role.value for role in Role if role in wanted]


@transaction.atomic
def deactivate(user: User, *, actor: str) -> None:
    """End the user's logins, tokens and leases. What they did stays on record."""
    _refuse_lock_out(user, actor)
    if user.is_active:
        record("user.deactivated", actor=actor, user=user.name)
        user_deactivated.send(User, user=user)
        revoke_tokens(list(usable_tokens().filter(user=user)), actor=actor)
        user.is_active = False
        user.set_unusable_password()  # Sessions are tied to the password, so none comes back with the user.
        user.save(update_fields=["is_active", "password"])


@transaction.atomic
def reactivate(user: User, *, actor: str) -> None:
    if not user.is_active:
        record("user.reactivated", actor=actor, user=user.name)
        user.is_active = True
        user.save(update_fields=["is_active"])

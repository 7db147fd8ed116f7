"""Adding users and changing what they may do."""

import re
import unicodedata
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

NAME = re.compile(r"[^\W_][\w.@+'#-]{0,149}")

user_deactivated = Signal()  # user


def folded(name: str) -> str:
    """Give the form in which names are compared: `Rita` and `rita` are one person."""
    return unicodedata.normalize("NFC", name).casefold()


def user_named(name: str) -> User | None:
    if name.isprintable() and (exact := User.objects.filter(name=name).first()):
        return exact
    # Not in SQL, since SQLite folds only ASCII letters.
    wanted, names = folded(name), User.objects.values_list("pk", "name")
    return User.objects.filter(pk__in=[pk for pk, other in names if folded(other) == wanted]).order_by("pk").first()


def find_user(name: str, *, remedy: str = "") -> User:
    user = user_named(name)
    if user is None:
        hint = near(name, User.objects.values_list("name", flat=True))
        raise NotFound("unknown_user", f"There is no user {shorten(name)!r}.{hint} {remedy}".strip())
    return user


@transaction.atomic
def add_user(*, name: str, roles: Iterable[str], service: bool = False, actor: str) -> User:
    if not NAME.fullmatch(name):
        raise Refusal("invalid_name", "A user's name is letters, digits and . _ @ + - ' #, at most 150 of them.")
    hold(Lock.LEDGER)
    if other := user_named(name):
        detail = f"There is already a user {other.name!r}{', who is deactivated' * (not other.is_active)}."
        raise Conflict("user_exists", detail + " Capitals make no difference to a name." * (other.name != name))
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
def deactivate(user: User, *, actor: str) -> int:
    """End the user's logins, tokens and leases, and count the tokens. What they did stays on record."""
    _refuse_lock_out(user, actor)
    tokens = list(usable_tokens().filter(user=user))
    if user.is_active:
        record("user.deactivated", actor=actor, user=user.name)
        user_deactivated.send(User, user=user)
        revoke_tokens(tokens, actor=actor)
        user.is_active = False
        user.set_unusable_password()  # Sessions are tied to the password, so none comes back with the user.
        user.save(update_fields=["is_active", "password"])
    return len(tokens)


@transaction.atomic
def reactivate(user: User, *, actor: str) -> None:
    if not user.is_active:
        record("user.reactivated", actor=actor, user=user.name)
        user.is_active = True
        user.save(update_fields=["is_active"])

"""One-time links: one creates the first user, the other sets a password. There is no default password."""

from typing import Any

from django.conf import settings
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.core import signing
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from core.accounts.roles import EVERYONE, Role
from core.accounts.users import add_user
from core.errors import NotFound, Refusal
from core.ledger.writing import record
from core.locks import Lock, hold
from core.models import User

FIRST_USER = "first-user"


class PasswordTokens(PasswordResetTokenGenerator):
    """Django's tokens, which end when the password is set. These also end when a newer one is made."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return super()._make_hash_value(user, timestamp) + (f" link {user.links_made}" if user.links_made else "")


password_tokens = PasswordTokens()


def needs_first_user() -> bool:
    """True until someone can run the site. A reviewer who was added only to import labels under cannot."""
    return not any(user.last_login or Role.OPERATOR in user.roles for user in User.objects.filter(is_service=False))


def first_user_link() -> str:
    return f"{settings.SITE_URL}{reverse('first-user', args=[signing.dumps(0, salt=FIRST_USER)])}"


def check_first_user_link(token: str) -> None:
    try:
        signing.loads(token, salt=FIRST_USER, max_age=settings.PASSWORD_RESET_TIMEOUT)
    except signing.BadSignature:
        raise NotFound("dead_link", "This link is wrong or too old. Restart the server for a new one.") from None
    if not needs_first_user():
        raise NotFound("dead_link", "This link is used up: the site already has a user.")


@transaction.atomic
def create_first_user(token: str, *, name: str, password: str) -> User:
    hold(Lock.LEDGER)  # So that two people who open the link cannot both be first.
    check_first_user_link(token)
    user = add_user(name=name, roles=EVERYONE, actor=name)
    user.set_password(password)
    user.save(update_fields=["password"])
    return user


def password_link(user: User) -> str:
    parts = [urlsafe_base64_encode(str(user.pk).encode()), password_tokens.make_token(user)]
    return f"{settings.SITE_URL}{reverse('set-password', args=parts)}"


@transaction.atomic
def reset_link(user: User, *, actor: str) -> str:
    """Make a link, which ends any earlier one. Whoever holds it can become this user, so the ledger says who asked."""
    if user.is_service or user.sso_subject or not user.is_active:
        raise Refusal("no_password", "Only an active person who does not use single sign-on has a password.")
    record("user.link_made", actor=actor, user=user.name)
    user.refresh_from_db()  # Under the ledger's lock, so that two links cannot share a number.
    user.links_made += 1
    user.save(update_fields=["links_made"])
    return password_link(user)

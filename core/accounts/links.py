"""One-time links: one creates the first user, the other sets a password. There is no default password."""

from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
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
    """Valid until the password is set, since the token is derived from the current one."""
    parts = [urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    return f"{settings.SITE_URL}{reverse('set-password', args=parts)}"


@transaction.atomic
def reset_link(user: User, *, actor: str) -> str:
    """Whoever holds the link can become this user, so the ledger says who asked for it."""
    if user.is_service or user.sso_subject or not user.is_active:
        raise Refusal("no_password", "Only an active person who does not use single sign-on has a password.")
    record("user.link_made", actor=actor, user=user.name)
    return password_link(user)

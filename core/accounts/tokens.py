"""Bearer tokens. Only a hash is stored, so a token can be shown once and never again."""

import secrets

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core.canonical import digest
from core.errors import NotFound
from core.ledger.writing import record
from core.models import Token, User

PREFIX_LENGTH = 13


@transaction.atomic
def create_token(user: User, *, actor: str) -> str:
    secret = "jc_" + secrets.token_hex(24)
    token = Token.objects.create(user=user, digest=digest("token", secret), prefix=secret[:PREFIX_LENGTH])
    record("token.created", actor=actor, user=user.name, token=token.prefix)
    return secret


def usable_tokens() -> QuerySet[Token]:
    return Token.objects.filter(revoked_at=None, user__is_active=True).select_related("user")


def find_token(secret: str) -> Token | None:
    return usable_tokens().filter(digest=digest("token", secret)).first()


@transaction.atomic
def revoke_tokens(which: str, *, actor: str) -> list[Token]:
    """Revoke one token, named in full or by its prefix, or all of a user's, named by the user."""
    named = Q(prefix=which[:PREFIX_LENGTH]) | Q(user__name=which)
    tokens = list(Token.objects.filter(named, revoked_at=None).select_related("user"))
    if not tokens:
        raise NotFound("unknown_token", "No token in use has that value, prefix or user.")
    for token in tokens:
        record("token.revoked", actor=actor, user=token.user.name, token=token.prefix)
        token.revoked_at = timezone.now()
        token.save(update_fields=["revoked_at"])
    return tokens

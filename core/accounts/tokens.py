"""Bearer tokens. Only a hash is stored, so a token can be shown once and never again."""

import secrets
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from core import sql
from core.canonical import digest, timestamp
from core.errors import Conflict, Forbidden, NotFound
from core.fields import read_json
from core.ledger.writing import record
from core.models import Token, User
from core.prose import listing

PREFIX_LENGTH = 13

# Every request asks this afresh, so a revoked token stops at once. The ORM would cost more than the query.
BEARER = """
    SELECT token.id, token.surfaces, owner.id, owner.name, owner.roles
    FROM core_token token JOIN core_user owner ON owner.id = token.user_id
    WHERE token.digest = %s AND token.revoked_at IS NULL AND owner.is_active
        AND (token.expires_at IS NULL OR token.expires_at > %s)
"""


class TokenScope(NamedTuple):
    """The token in use, and the surfaces that it is limited to, if any."""

    token_id: int
    surfaces: list[str]

    def covers(self, name: str) -> bool:
        """`name` is a surface's or a cell's."""
        return not self.surfaces or name.rpartition("/")[2] in self.surfaces

    def require(self, name: str) -> None:
        if not self.covers(name):
            raise Forbidden("other_surface", f"This token is limited to {listing(self.surfaces)}.")

    def within(self, path: str) -> Q:
        """A filter for rows whose surface is at `path`."""
        return Q(**{f"{path}__name__in": self.surfaces}) if self.surfaces else Q()


ANYWHERE = TokenScope(0, [])


@transaction.atomic
def create_token(user: User, *, actor: str, days: int | None = None, surfaces: Sequence[str] = ()) -> str:
    if not user.is_active:
        raise Conflict("deactivated", f"{user.name} is deactivated.")
    secret = "jc_" + secrets.token_hex(24)
    token = Token.objects.create(
        user=user,
        digest=digest("token", secret),
        prefix=secret[:PREFIX_LENGTH],
        expires_at=timezone.now() + timedelta(days=days) if days else None,
        surfaces=sorted(set(surfaces)),
    )
    expires = timestamp(token.expires_at) if token.expires_at else None
    record("token.created", actor=actor, user=user.name, token=token.prefix, expires=expires, surfaces=token.surfaces)
    return secret


def usable_tokens() -> QuerySet[Token]:
    unexpired = Token.objects.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()))
    return unexpired.filter(revoked_at=None).select_related("user").order_by("user__name", "id")


def bearer_of(secret: str) -> tuple[User, TokenScope] | None:
    rows = sql.run(BEARER, [digest("token", secret), sql.moment(timezone.now())])
    if not rows:
        return None
    [(token_id, surfaces, user_id, name, roles)] = rows
    user = User.from_db("default", ["id", "name", "roles", "is_active"], [user_id, name, read_json(roles), True])
    return user, TokenScope(token_id, read_json(surfaces))


def find_tokens(which: str, owner: User | None) -> list[Token]:
    """One token, named in full or by its prefix, or all of the `owner`'s, if `which` named a user."""
    named = Q(prefix=which[:PREFIX_LENGTH]) | Q(user=owner)
    tokens = list(usable_tokens().filter(named)) if which.isprintable() else []
    if not tokens:
        raise NotFound("unknown_token", "No token in use has that value, prefix or user.")
    return tokens


@transaction.atomic
def revoke_tokens(tokens: Sequence[Token], *, actor: str) -> None:
    for token in tokens:
        record("token.revoked", actor=actor, user=token.user.name, token=token.prefix)
        token.revoked_at = timezone.now()
        token.save(update_fields=["revoked_at"])

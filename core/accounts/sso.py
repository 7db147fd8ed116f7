"""Logging in through OpenID Connect. The provider's groups decide the roles, afresh at every login."""

import logging
from typing import Any

import jwt
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.db import transaction
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from requests import RequestException

from core.accounts.users import add_user, deactivate, set_roles
from core.errors import Refusal
from core.models import User

log = logging.getLogger(__name__)

ACTOR = "(single sign-on)"


class SingleSignOn(OIDCAuthenticationBackend):  # type: ignore[misc]
    def authenticate(self, request: Any, **credentials: Any) -> Any:
        try:
            return super().authenticate(request, **credentials)
        except (jwt.PyJWTError, RequestException, SuspiciousOperation, Refusal) as error:
            log.warning("Single sign-on failed: %s", error)
            return None

    def get_or_create_user(self, access_token: str, id_token: str, payload: dict[str, Any]) -> User | None:
        audience = payload.get("aud", [])
        # The library checks the signature and the nonce, but not whom the token is from or for.
        if payload.get("iss") != settings.OIDC_ISSUER or self.OIDC_RP_CLIENT_ID not in (
            audience if isinstance(audience, list) else [audience]
        ):
            raise Refusal("foreign_token", "The ID token is from another issuer, or for another client.")
        info = self.get_userinfo(access_token, id_token, payload)
        return user_for(payload | (info if info.get("sub") == payload["sub"] else {}))


@transaction.atomic
def user_for(claims: dict[str, Any]) -> User | None:
    """Users are matched by subject alone, so that a provider's name can never take over a local account."""
    groups = claims.get("groups") or []
    roles = {role for group, role in settings.OIDC_ROLES if group in (groups if isinstance(groups, list) else [groups])}
    user = User.objects.filter(sso_subject=claims["sub"]).first()
    if user is None:
        name = claims.get("preferred_username") or claims.get("email") or claims["sub"]
        user = add_user(name=name, roles=roles, actor=ACTOR)
        user.sso_subject = claims["sub"]
        user.save(update_fields=["sso_subject"])
    elif roles:
        set_roles(user, roles, actor=ACTOR)
    else:
        deactivate(user, actor=ACTOR)
    return user if user.is_active else None

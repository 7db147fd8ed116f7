"""Logging in through OpenID Connect. The provider's groups decide the roles, afresh at every login."""

import json
import logging
from typing import Any

import jwt
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.db import transaction
from django.http import HttpRequest
from mozilla_django_oidc.auth import OIDCAuthenticationBackend
from mozilla_django_oidc.views import OIDCAuthenticationCallbackView, OIDCAuthenticationRequestView
from requests import RequestException

from core.accounts.claims import Claims, groups_from, name_from
from core.accounts.provider import scopes_to_ask_for
from core.accounts.users import add_user, deactivate, reactivate, set_roles
from core.errors import Forbidden, Refusal
from core.locks import Lock, hold
from core.models import LedgerEntry, User
from core.prose import shorten

log = logging.getLogger(__name__)

ACTOR = "(single sign-on)"
CLOCK_LEEWAY_SECONDS = 60
SCOPE_WITHHELD = "sso_scope_withheld"  # In the session: `groups` was not asked for, on the provider's word alone.


class Start(OIDCAuthenticationRequestView):  # type: ignore[misc]
    def get_extra_params(self, request: HttpRequest) -> dict[str, str]:
        scopes = scopes_to_ask_for()
        request.session[SCOPE_WITHHELD] = not settings.OIDC_RP_SCOPES and "groups" not in scopes.split()
        return {"scope": scopes}


class Callback(OIDCAuthenticationCallbackView):  # type: ignore[misc]
    def get(self, request: HttpRequest) -> Any:
        if error := request.GET.get("error"):
            _log_failure(f"The provider answered {error}: {request.GET.get('error_description', 'no reason given')}")
        elif request.GET.get("state") not in request.session.get("oidc_states", ()):
            _log_failure("The browser came back from a login that is over, or that began under another host name.")
            return self.login_failure()
        return super().get(request)


class SingleSignOn(OIDCAuthenticationBackend):  # type: ignore[misc]
    def authenticate(self, request: HttpRequest, *, nonce: str, code_verifier: str | None) -> Any:
        """Only the callback gives these arguments, so Django never tries this for a password."""
        try:
            return super().authenticate(request, nonce=nonce, code_verifier=code_verifier)
        except (jwt.PyJWTError, RequestException, SuspiciousOperation, Refusal) as error:
            _log_failure(str(error))
        except KeyError as error:
            _log_failure(f"The provider's keys or token have no {error}.")
        return None

    def get_payload_data(self, token: str, key: Any) -> Claims:
        """The library would not check whom the token is from or for, nor allow for a clock that is a little off."""
        return jwt.decode(
            token,
            key,
            algorithms=[self.OIDC_RP_SIGN_ALGO],
            issuer=settings.OIDC_ISSUER,
            audience=self.OIDC_RP_CLIENT_ID,
            leeway=CLOCK_LEEWAY_SECONDS,
            options={"require": ["sub"]},
        )

    def get_or_create_user(self, access_token: str, id_token: str, payload: Claims) -> User:
        info = self.get_userinfo(access_token, id_token, payload)
        claims = payload | (info if info.get("sub") == payload["sub"] else {})
        groups = groups_from(claims, settings.OIDC_GROUPS_CLAIMS)
        is_missing = "groups" in settings.OIDC_GROUPS_CLAIMS and "groups" not in claims
        if not groups and is_missing and self.request.session.get(SCOPE_WITHHELD):
            raise Refusal(
                "no_groups_claim",
                f"The provider sent no groups for {name_from(claims)}, and lists no scope for them. Have it send "
                "them, or name the scope in JUDGECERT_OIDC_SCOPES, or another claim in JUDGECERT_OIDC_GROUPS_CLAIM.",
            )
        roles = {role for group, role in settings.OIDC_ROLES if group in groups}
        user = update_user(claims, roles)
        if not roles:
            detail = f"JUDGECERT_OIDC_ROLES gives no role to {name_from(claims)}, whose groups are {sorted(groups)}."
            raise Forbidden("no_role", detail)
        if not (user and user.is_active):
            raise Forbidden("deactivated", f"An operator has deactivated {name_from(claims)}.")
        return user


@transaction.atomic
def update_user(claims: Claims, roles: set[str]) -> User | None:
    """Users are matched by subject alone, so that a provider's name can never take over a local account."""
    hold(Lock.LEDGER)
    user = User.objects.filter(sso_subject=claims["sub"]).first()
    if user and roles:
        set_roles(user, roles, actor=ACTOR)
        if not user.is_active and _deactivated_by(user) == ACTOR:
            reactivate(user, actor=ACTOR)
    elif user:
        deactivate(user, actor=ACTOR)
    elif roles:
        user = add_user(name=name_from(claims), roles=roles, actor=ACTOR)
        user.sso_subject = claims["sub"]
        user.save(update_fields=["sso_subject"])
    return user


def is_not_a_password(request: HttpRequest, credentials: dict[str, Any] | None) -> bool:
    """Keep these logins from the count of wrong passwords: they have no name, so all would count as one person's."""
    return "nonce" in (credentials or {})


def _deactivated_by(user: User) -> str | None:
    texts = LedgerEntry.objects.filter(kind="user.deactivated").order_by("-seq").values_list("text", flat=True)
    return next((entry["actor"] for entry in map(json.loads, texts) if entry["data"]["user"] == user.name), None)


def _log_failure(cause: str) -> None:
    log.warning("Single sign-on failed: %s", shorten(" ".join(cause.split()), 1000))

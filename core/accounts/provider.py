"""What the OpenID provider publishes about itself."""

import logging
from typing import Any

import requests
from django.conf import settings

log = logging.getLogger(__name__)

BASIC_SCOPES = "openid profile email"


def fetch(url: str) -> dict[str, Any]:
    reply = requests.get(url, timeout=settings.OIDC_TIMEOUT)
    reply.raise_for_status()
    if not isinstance(document := reply.json(), dict):
        raise requests.RequestException(f"{url} did not give a JSON object")
    return document


def discover() -> dict[str, Any]:
    return fetch(f"{settings.OIDC_ISSUER.rstrip('/')}/.well-known/openid-configuration")


def scopes_to_ask_for() -> str:
    """Some providers send groups only under the scope `groups`, and others refuse a login that asks for it."""
    if settings.OIDC_RP_SCOPES:
        return str(settings.OIDC_RP_SCOPES)
    if "groups" not in settings.OIDC_GROUPS_CLAIMS:
        return BASIC_SCOPES
    try:
        offered = discover().get("scopes_supported")
    except requests.RequestException as error:
        log.warning("Could not read which scopes the provider has, so `groups` is asked for: %s", error)
        offered = None
    return BASIC_SCOPES if offered and "groups" not in offered else f"{BASIC_SCOPES} groups"

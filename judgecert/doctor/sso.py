"""As much of single sign-on as can be tried without a person."""

from datetime import timedelta
from email.utils import parsedate_to_datetime
from typing import Any

from django.conf import settings

from core.prose import listing
from judgecert.doctor import clock
from judgecert.doctor.findings import Findings, fail, ok, warn

ENDPOINTS = {
    "authorization_endpoint": ("AUTHORIZATION", "OIDC_OP_AUTHORIZATION_ENDPOINT"),
    "token_endpoint": ("TOKEN", "OIDC_OP_TOKEN_ENDPOINT"),
    "userinfo_endpoint": ("USERINFO", "OIDC_OP_USER_ENDPOINT"),
    "jwks_uri": ("JWKS", "OIDC_OP_JWKS_ENDPOINT"),
}


def check() -> Findings:
    if not settings.OIDC_ISSUER:
        yield ok("Off.")
        return
    import requests

    for step, variable in ((_description, "ISSUER"), (_keys, "JWKS_URL"), (_client, "TOKEN_URL")):
        try:
            yield from step()
        except requests.exceptions.SSLError as error:
            yield fail(f"The provider's certificate is not trusted: {error}", "Name its CA in REQUESTS_CA_BUNDLE.")
        except requests.RequestException as error:
            report = warn if step is _description else fail  # Logins can do without the description.
            yield report(f"The provider did not answer as one should: {error}", f"Check JUDGECERT_OIDC_{variable}.")


def _description() -> Findings:
    from core.accounts import provider

    said = provider.discover()
    if said.get("issuer") != settings.OIDC_ISSUER:
        yield fail(f"The provider calls itself {said.get('issuer')}.", "Set JUDGECERT_OIDC_ISSUER to exactly that.")
    for key, (variable, setting) in ENDPOINTS.items():
        if said.get(key) not in (None, getattr(settings, setting)):
            yield warn(f"The provider's {key} is {said[key]}.", f"Check JUDGECERT_OIDC_{variable}_URL.")
    scopes = provider.scopes_to_ask_for().split()
    if unknown := [scope for scope in scopes if scope not in (said.get("scopes_supported") or scopes)]:
        yield warn(f"The provider does not list the scope {listing(unknown)}.", "Check JUDGECERT_OIDC_SCOPES.")
    yield ok(f"Logins ask for {listing(scopes)}, and take groups from {listing(settings.OIDC_GROUPS_CLAIMS)}.")


def _keys() -> Findings:
    from core.accounts import provider

    keys: list[dict[str, Any]] = provider.fetch(settings.OIDC_OP_JWKS_ENDPOINT).get("keys") or []
    if not any(key.get("kty") == "RSA" and key.get("alg", "RS256") == "RS256" for key in keys):
        yield fail("The provider has no RS256 key.", "Have it sign with RS256, and check JUDGECERT_OIDC_JWKS_URL.")


def _client() -> Findings:
    """Redeem a code that was never issued. A provider refuses an unknown client in other words than a bad code."""
    import requests

    from core.accounts.sso import CLOCK_LEEWAY_SECONDS

    callback = f"{settings.SITE_URL}/oidc/callback/"
    form = {"grant_type": "authorization_code", "code": "judgecert-doctor", "redirect_uri": callback}
    form |= {"client_id": settings.OIDC_RP_CLIENT_ID, "client_secret": settings.OIDC_RP_CLIENT_SECRET}
    reply = requests.post(settings.OIDC_OP_TOKEN_ENDPOINT, data=form, timeout=settings.OIDC_TIMEOUT)
    error = reply.json().get("error")
    if error in ("invalid_client", "unauthorized_client"):
        remedy = "Check JUDGECERT_OIDC_CLIENT_ID and its secret, and allow the client client_secret_post."
        yield fail("The provider refuses this client.", remedy)
    elif error == "invalid_grant":
        yield ok(f"The provider did not refuse this client. It must send people back to {callback}")
    else:
        yield warn(f"The provider answered a made-up code with {error or reply.status_code}.", "Try logging in.")
    if "Date" in reply.headers:
        leeway = timedelta(seconds=CLOCK_LEEWAY_SECONDS)
        yield clock.compare(parsedate_to_datetime(reply.headers["Date"]), "the provider", harmful=leeway)

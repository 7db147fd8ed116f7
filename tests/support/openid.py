"""OpenID providers on loopback, and the settings that point the site in this process at one."""

import json
import runpy
import time
from functools import cache
from urllib.parse import parse_qsl, urlencode, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from django.urls import include, path

from judgecert import urls

ENDPOINTS = {"AUTHORIZATION": "/auth", "TOKEN": "/token", "USERINFO": "/me", "JWKS": "/jwks"}


@cache
def signing_key(owner):
    return rsa.generate_private_key(65537, 2048)


def use_provider(settings, monkeypatch, url, **changes):
    """Read the settings as the product does, from the variables that an operator would set."""
    env = {f"{name}_URL": url + endpoint for name, endpoint in ENDPOINTS.items()}
    env |= {"ISSUER": url, "CLIENT_ID": "judgecert", "CLIENT_SECRET": "secret", "ROLES": "ml=reviewer,leads=approver"}
    for name, value in (env | changes).items():
        monkeypatch.setenv(f"JUDGECERT_OIDC_{name}", value)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for name, value in runpy.run_path(urls.__file__.replace("urls.py", "settings.py")).items():
        if name.startswith(("OIDC_", "AXES_", "AUTHENTICATION_", "LOGIN_")):
            setattr(settings, name, value)
    settings.ROOT_URLCONF = (*urls.urlpatterns, path("oidc/", include("mozilla_django_oidc.urls")))


class StandIn:
    """Sends whichever `claims` it is given, signed by `signer`, and refuses a scope that it does not have."""

    url, claims, signer = "", {"sub": "nobody"}, "provider"
    scopes = listed_scopes = ("openid", "profile", "email", "groups")

    def __call__(self, request):
        address = urlsplit(request.path)
        if address.path == "/auth":
            return 302, {"Location": self._way_back(dict(parse_qsl(address.query)))}, b""
        return 200, {"Content-Type": "application/json"}, json.dumps(self._document(address.path)).encode()

    def _way_back(self, query):
        self.nonce, unknown = query["nonce"], set(query["scope"].split()) - set(self.scopes)
        answer = {"error": "invalid_scope", "error_description": f"No\nscope {unknown}"} if unknown else {"code": "c"}
        return f"{query['redirect_uri']}?{urlencode(answer | {'state': query['state']})}"

    def _document(self, endpoint):
        match endpoint:
            case "/token":
                claims = {"iss": self.url, "aud": "judgecert", "exp": time.time() + 60, "nonce": self.nonce}
                token = jwt.encode(claims | self.claims, signing_key(self.signer), "RS256", {"kid": "1"})
                return {"access_token": "a", "id_token": token}
            case "/jwks":
                key = jwt.algorithms.RSAAlgorithm.to_jwk(signing_key("provider").public_key(), True)
                return {"keys": [key | {"kid": "1", "alg": "RS256"}]}
            case "/me":
                return {"sub": self.claims["sub"]}
        return {"issuer": self.url, "scopes_supported": self.listed_scopes}

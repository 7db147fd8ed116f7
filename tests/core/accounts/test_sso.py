"""A real server logs in against a small OpenID Connect provider on loopback."""

import json
import time
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.live import LiveSite
from tests.support.servers import serving

KEY, FORGERS_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))


class Provider:
    def __call__(self, request):
        path, query = urlsplit(request.path).path, dict(parse_qsl(urlsplit(request.path).query))
        if path == "/authorization":
            self.nonce = query["nonce"]
            return (
                302,
                {"Location": f"{query['redirect_uri']}?{urlencode({'code': 'c', 'state': query['state']})}"},
                b"",
            )
        claims = {"iss": self.url, "aud": "judgecert", "exp": time.time() + 60, "nonce": self.nonce} | self.claims
        replies = {
            "/token": {"access_token": "a", "id_token": jwt.encode(claims, self.key, "RS256", {"kid": "1"})},
            "/jwks": {
                "keys": [jwt.algorithms.RSAAlgorithm.to_jwk(KEY.public_key(), True) | {"kid": "1", "alg": "RS256"}]
            },
            "/userinfo": {"sub": claims["sub"]},
        }
        return 200, {"Content-Type": "application/json"}, json.dumps(replies[path]).encode()

    def pages_reached(self, name, groups, key=KEY, **claims):
        self.key, self.claims = key, {"sub": f"id-{name}", "preferred_username": name, "groups": groups} | claims
        with httpx.Client(base_url=self.site.url, trust_env=False) as browser:
            assert browser.get("/oidc/authenticate/", follow_redirects=True).status_code == 200
            return {page for page in ("review", "disputes", "people") if browser.get(f"/{page}").status_code == 200}


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    with serving(provider := Provider()) as provider.url:
        env = {
            f"{name}_URL": f"{provider.url}/{name.lower()}" for name in ("AUTHORIZATION", "TOKEN", "USERINFO", "JWKS")
        }
        env |= {
            "ISSUER": provider.url,
            "CLIENT_ID": "judgecert",
            "CLIENT_SECRET": "s",
            "ROLES": "ml=reviewer,leads=approver",
        }
        env = {f"JUDGECERT_OIDC_{name}": value for name, value in env.items()} | {"NO_PROXY": "127.0.0.1"}
        with LiveSite(tmp_path_factory.mktemp("sso"), **env) as provider.site:
            provider.site.serve()
            yield provider


def test_groups_decide_the_roles_at_every_login(provider):
    assert provider.pages_reached("one", ["ml", "leads", "other"]) == {"review", "disputes"}
    assert provider.pages_reached("one", ["ml"]) == {"review"}
    assert provider.pages_reached("one", []) == set()
    assert provider.pages_reached("two", ["other"]) == set()


@pytest.mark.parametrize(
    "fault", [{"key": FORGERS_KEY}, {"aud": "another"}, {"iss": "another"}, {"exp": 1}, {"nonce": "x"}]
)
def test_a_bad_token_lets_nobody_in(provider, fault):
    assert provider.pages_reached("three", ["ml"], **fault) == set()


def test_a_provider_cannot_take_over_a_local_account(provider):
    provider.site.run("user", "add", "ops", "--role", "operator")
    assert provider.pages_reached("ops", ["ml"]) == set()

"""Logging in against a real provider, and against a stand-in that sends what others document."""

import time
from functools import partial

import httpx
import pytest
from django.test import Client

from core.accounts import tokens, users
from core.models import User
from judgecert.doctor import sso as doctor
from tests.support.openid import StandIn, use_provider
from tests.support.servers import serving
from tests.support.services import OpenIDProvider

pytestmark = pytest.mark.django_db

BASIC = ("openid", "profile", "email")
REFUSED = "/login?sso=refused"


@pytest.fixture(scope="module")
def http():
    with httpx.Client(trust_env=False) as client:
        yield client


@pytest.fixture
def stand_in(settings, monkeypatch, http):
    def log_in(claims):
        provider.claims, browser = claims, Client()
        provider.way_back = http.get(browser.get("/oidc/authenticate/").url).headers["Location"]
        assert browser.get(provider.way_back, follow=True).status_code == 200
        return browser

    def reached(name, groups, **claims):
        return pages(log_in({"sub": f"id-{name}", "preferred_username": name, "groups": groups} | claims))

    with serving(provider := StandIn()) as provider.url:
        provider.log_in, provider.pages_reached = log_in, reached
        provider.configure = partial(use_provider, settings, monkeypatch, provider.url)
        provider.configure()
        yield provider


def pages(browser):
    return {page for page in ("review", "disputes", "people") if browser.get(f"/{page}").status_code == 200}


def test_groups_decide_the_roles_at_every_login(stand_in, caplog):
    assert stand_in.pages_reached("one", ["ml", "leads", "other"]) == {"review", "disputes"}
    assert stand_in.pages_reached("one", ["ml"]) == {"review"}
    assert stand_in.pages_reached("one", []) == set()
    assert not User.objects.get().is_active
    assert stand_in.pages_reached("two", ["other"]) == set()
    assert "gives no role to two, whose groups are ['other']" in caplog.text


def test_a_user_comes_back_with_their_group_unless_an_operator_shut_them_out(stand_in, caplog):
    assert [stand_in.pages_reached("one", groups) for groups in (["ml"], None, ["ml"])] == [
        {"review"},
        set(),
        {"review"},
    ]
    users.deactivate(User.objects.get(), actor="ops")
    assert [stand_in.pages_reached("one", groups) for groups in (["ml"], [], ["ml"])] == [set()] * 3
    assert "An operator has deactivated one" in caplog.text


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ({"aud": "another"}, "Audience"),
        ({"iss": "another"}, "issuer"),
        ({"exp": 1}, "expired"),
        ({"nonce": "x"}, "Nonce"),
        ({"nbf": 2**33}, "not yet valid"),
        ({}, "Signature"),
    ],
)
def test_a_bad_token_lets_nobody_in(stand_in, caplog, fault, cause):
    stand_in.signer = "provider" if fault else "forger"
    assert stand_in.pages_reached("three", ["ml"], **fault) == set()
    assert cause in caplog.text


def test_a_providers_clock_may_run_a_little_ahead(stand_in):
    ahead = time.time() + 30
    assert stand_in.pages_reached("one", ["ml"], iat=ahead, nbf=ahead) == {"review"}


def test_a_provider_cannot_take_over_a_local_account(stand_in):
    users.add_user(name="ops", roles=["operator"], actor="test")
    assert stand_in.pages_reached("ops", ["ml"]) == set()


def test_refused_logins_lock_nobody_out_but_wrong_passwords_still_do(stand_in, settings):
    settings.AXES_FAILURE_LIMIT = 2
    for _ in range(3):
        assert stand_in.pages_reached("outsider", []) == set()
    assert stand_in.pages_reached("one", ["ml"]) == {"review"}
    guess = {"username": "ops", "password": "wrong", "nonce": "x"}
    assert [Client().post("/login?code=c&state=s", guess).status_code for _ in range(2)] == [200, 429]


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("o'brien@example.com", "o'brien@example.com"),
        ("jose\N{COMBINING ACUTE ACCENT}", "josé"),
        ("guest_example.com#EXT#@tenant.onmicrosoft.com", "guest_example.com#EXT#@tenant.onmicrosoft.com"),
        ("two words", "two-words"),
        ("(system)", "user-[0-9a-f]{12}"),
    ],
)
def test_any_name_from_the_provider_makes_a_user(stand_in, given, name):
    assert stand_in.pages_reached(given, ["ml"]) == {"review"}
    assert users.find_user(User.objects.get(name__regex=f"^{name}$").name).sso_subject == f"id-{given}"


@pytest.mark.parametrize(
    ("claim", "roles", "claims", "reached"),
    [
        pytest.param("", "0760b6cf=reviewer", {"groups": ["0760b6cf"]}, {"review"}, id="Entra's groups"),
        pytest.param("roles", "ml=reviewer", {"roles": ["ml"], "hasgroups": True}, {"review"}, id="Entra's app roles"),
        pytest.param("", "/ml=reviewer", {"groups": ["/ml"]}, {"review"}, id="Keycloak's groups"),
        pytest.param("realm_access.roles", "ml=reviewer", {"realm_access": {"roles": ["ml"]}}, {"review"}, id="a path"),
        pytest.param("https://a.example/r", "ml=reviewer", {"https://a.example/r": "ml"}, {"review"}, id="a URL"),
        *(
            pytest.param(
                "hd,email",
                "example.com=reviewer,lead@example.com=approver",
                {"hd": "example.com", "email": "lead@example.com", "email_verified": verified},
                reached,
                id=f"Google, verified: {verified}",
            )
            for verified, reached in ((True, {"review", "disputes"}), (False, {"review"}))
        ),
    ],
)
def test_a_provider_that_has_no_scope_for_groups_can_give_roles(stand_in, claim, roles, claims, reached):
    stand_in.scopes = stand_in.listed_scopes = BASIC
    stand_in.configure(GROUPS_CLAIM=claim, ROLES=roles)
    assert pages(stand_in.log_in({"sub": "1234"} | claims)) == reached


@pytest.mark.parametrize(
    ("claims", "listed_scopes", "advice"),
    [
        ({"_claim_names": {"groups": "src1"}}, StandIn.scopes, "over 200 groups"),
        ({"hasgroups": True}, StandIn.scopes, "over 200 groups"),
        ({}, BASIC, "name the scope in JUDGECERT_OIDC_SCOPES"),
    ],
)
def test_groups_that_are_unknown_let_nobody_in_and_take_nothing_away(stand_in, caplog, claims, listed_scopes, advice):
    stand_in.pages_reached("one", ["ml"])
    tokens.create_token(User.objects.get(), actor="one")
    stand_in.listed_scopes = listed_scopes
    assert pages(stand_in.log_in({"sub": "id-one"} | claims)) == set()
    assert (User.objects.get().is_active, tokens.usable_tokens().count(), advice in caplog.text) == (True, 1, True)


def test_a_providers_error_and_a_stale_return_are_logged(stand_in, caplog):
    stand_in.configure(SCOPES="openid teams")
    browser = stand_in.log_in({"sub": "one"})
    assert "The provider answered invalid_scope: No scope {'teams'}" in caplog.text
    assert browser.get("/oidc/callback/?code=c&state=old").url == REFUSED
    assert "a login that is over" in caplog.text


@pytest.fixture(scope="module")
def real_provider():
    if not (OpenIDProvider.source / "node_modules").exists():
        pytest.skip(f"run `npm ci` in {OpenIDProvider.source}")
    with OpenIDProvider("http://testserver/oidc/callback/") as provider:
        yield provider


@pytest.mark.services
@pytest.mark.parametrize(("name", "reached"), [("o'brien@example.com", {"review", "disputes"}), ("outsider", set())])
def test_a_real_provider_logs_people_in(real_provider, settings, monkeypatch, name, reached):
    use_provider(settings, monkeypatch, real_provider.url)
    browser = Client()
    address = browser.get("/oidc/authenticate/?next=/review").url
    forms = iter([{"prompt": "login", "login": name, "password": "any"}, {"prompt": "consent"}])
    with httpx.Client(base_url=real_provider.url, trust_env=False) as there:
        while not address.startswith(real_provider.callback):
            reply = there.post(address, data=next(forms)) if "/interaction/" in address else there.get(address)
            address = reply.headers["Location"]
    assert (browser.get(address).url, pages(browser)) == ("/review" if reached else REFUSED, reached)


@pytest.mark.services
@pytest.mark.parametrize(
    ("mistake", "found"),
    [
        ({}, []),
        ({"CLIENT_SECRET": "wrong"}, [("FAIL", "refuses this client")]),
        ({"ISSUER": "{}/"}, [("FAIL", "calls itself")]),
        ({"SCOPES": "openid teams"}, [("warn", "does not list the scope teams")]),
        ({"JWKS_URL": "{}/keys"}, [("warn", "jwks_uri is"), ("FAIL", "404")]),
    ],
)
def test_the_doctor_finds_each_mistake_against_a_real_provider(real_provider, settings, monkeypatch, mistake, found):
    mistake = {name: value.format(real_provider.url) for name, value in mistake.items()}
    use_provider(settings, monkeypatch, real_provider.url, **mistake)
    findings = [one for one in doctor.check() if one.level != "ok"]
    assert [one.level for one in findings] == [level for level, _ in found], findings
    assert all(text in one.text and one.remedy for one, (_, text) in zip(findings, found, strict=True)), findings

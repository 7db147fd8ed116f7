import gc
import weakref

import pytest
from django.test import RequestFactory

from certification.api import Cells
from core.accounts.tokens import create_token
from core.accounts.users import add_user


def test_a_reply_is_freed_without_waiting_for_a_collection(db):
    token = create_token(add_user(name="aud", roles=["auditor"], actor="test"), actor="test")
    gc.disable()
    try:
        reply = Cells.as_view()(RequestFactory().get("/", headers={"Authorization": f"Bearer {token}"}))
        assert reply.status_code == 200
        reply = weakref.ref(reply)
        assert reply() is None
    finally:
        gc.enable()


@pytest.mark.parametrize(
    ("header", "code"),
    [
        ("", "not_authenticated"),
        ("Basic {token}", "not_authenticated"),
        ("{token}", "not_authenticated"),
        ("Bearer", "authentication_failed"),
        ("Bearer {token} {token}", "authentication_failed"),
        ("Bearer {token}x", "authentication_failed"),
        ("Bearer \xff\xfe", "authentication_failed"),
    ],
)
def test_anything_but_one_known_bearer_token_gets_a_401(api, header, code):
    reply = api.send(None, "/cells", headers={"Authorization": header.format(token=api.token("aud"))})
    assert (reply.status_code, reply.json()["code"], reply["WWW-Authenticate"]) == (401, code, "Bearer")


def test_the_schemes_case_and_the_accept_header_do_not_matter(api):
    headers = {"Authorization": f"bEARER  {api.token('aud')}", "Accept": "application/xml"}
    assert api.send(None, "/cells", headers=headers).json()["results"] == []


@pytest.mark.parametrize("method", ["POST", "OPTIONS", "DISPATCH"])
def test_a_method_that_a_route_lacks_is_refused_with_those_that_it_has(api, method):
    reply = api.send("aud", "/cells", method=method)
    assert (reply.status_code, reply.json()["code"], reply["Allow"]) == (405, "method_not_allowed", "GET, HEAD")


def test_head_needs_the_role_that_get_does(api):
    assert [api.send(user, "/cells", method="HEAD").status_code for user in ("aud", "bot", None)] == [200, 403, 401]


def test_a_reply_of_nothing_claims_no_media_type(api):
    reply = api.send("rev", "/reviews/next", {})
    assert (reply.status_code, reply.content, reply.get("Content-Type")) == (204, b"", None)

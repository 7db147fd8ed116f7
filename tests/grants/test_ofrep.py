import json

import pytest
from django.test import Client

from core.accounts.tokens import create_token
from tests.support.contracts import CELL, MODEL


def ask(api, context, key=CELL):
    body = context if isinstance(context, str) else json.dumps({"context": context})
    headers = {"Authorization": f"Bearer {api.token('bot')}"}
    return Client().post(f"/ofrep/v1/evaluate/flags/{key}", body, "application/json", headers=headers)


def test_the_flag_follows_the_grant(api):
    api.to_grant()
    context = {"targetingKey": "user-1", "model": MODEL, "fingerprint": api.grant()["fingerprint"]}
    reply = ask(api, context)
    flag = reply.json()
    assert (flag["key"], flag["value"], flag["variant"], flag["metadata"]["max_retries"]) == (CELL, True, "granted", 2)
    assert reply["Cache-Control"] == "no-store"
    api.ok("ops", f"/cells/{CELL}/revocation", {})
    flag = ask(api, context).json()
    assert (flag["value"], flag["metadata"]["status"], None in flag["metadata"].values()) == (False, "revoked", False)


def test_any_doubt_about_the_judge_is_a_false_and_not_an_error(api):
    """On an error, an SDK gives its caller's default."""
    api.to_grant()
    doubts = [{"model": wrong} for wrong in ("model-2", "", None, 1, [MODEL])]
    doubts += [{"model": MODEL, name: wrong} for name in ("fingerprint", "order_digest") for wrong in ("a" * 64, None)]
    for context in doubts:
        flag = ask(api, context).json()
        assert (flag["value"], flag["metadata"]["reason"]) == (False, "identity_mismatch"), context
    for context in ("", "{}", {}, {"fingerprint": api.grant()["fingerprint"]}):
        flag = ask(api, context).json()
        assert (flag["value"], flag["metadata"]["reason"], flag["metadata"]["max_retries"]) == (
            False,
            "model_required",
            0,
        )


@pytest.mark.parametrize(
    ("body", "key", "status", "code"),
    [
        ("{}", "dark-mode", 404, "FLAG_NOT_FOUND"),
        ("{}", f"{CELL}%00", 404, "FLAG_NOT_FOUND"),
        ("{", CELL, 400, "PARSE_ERROR"),
        ('{"context": []}', CELL, 400, "INVALID_CONTEXT"),
        ("[]", CELL, 400, "INVALID_CONTEXT"),
    ],
)
def test_an_error_has_the_protocols_fields_and_no_value(api, body, key, status, code):
    api.apply()
    reply = ask(api, body, key)
    failure = reply.json()
    assert (reply.status_code, failure["errorCode"], bool(failure["errorDetails"])) == (status, code, True)
    assert "value" not in failure


def test_a_token_for_another_surface_is_refused(api):
    api.apply()
    api.tokens["bot"] = create_token(api.user("bot"), actor="test", surfaces=["elsewhere"])
    assert ask(api, {"model": MODEL}).status_code == 403

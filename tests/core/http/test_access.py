"""Who may reach what. Every route and page must be in the table."""

import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from core.accounts.tokens import create_token
from tests.support.contracts import CELL, call, contract

ROLES = {"bot": "producer", "ops": "operator", "rev": "reviewer", "lead": "approver", "aud": "auditor"}
READERS, STOPPERS, ALL, OPEN = "ops lead aud", "ops lead", " ".join(ROLES), "open"
TABLE = {
    "api/v1/contracts": {"POST": "ops"},
    "api/v1/calls": {"POST": "bot"},
    "api/v1/reflections": {"POST": "bot"},
    "api/v1/reflections/draft": {"POST": "bot"},
    "api/v1/cells": {"GET": READERS},
    "api/v1/CELL": {"GET": READERS},
    "api/v1/CELL/soak-approval": {"POST": "lead"},
    "api/v1/CELL/confirmation": {"POST": "lead"},
    "api/v1/CELL/revocation": {"POST": STOPPERS},
    "api/v1/CELL/restart": {"POST": STOPPERS},
    "api/v1/CELL/grant": {"GET": f"bot {READERS}"},
    "api/v1/CELL/monitoring": {"GET": READERS, "POST": "lead"},
    **{
        f"{prefix}{place}/{what}": {"GET": READERS}
        for prefix in ("api/v1/", "")
        for place in ("CELL", "surfaces/<name:surface>")
        for what in ("outcomes", "unresolved")
    },
    "api/v1/CELL/telemetry": {"GET": READERS},
    "api/v1/CELL/certificates": {"GET": READERS},
    "api/v1/CELL/wanted": {"GET": "ops aud"},
    "api/v1/CELL/successor": {"GET": "ops lead aud", "DELETE": "ops lead"},
    "api/v1/CELL/successor/wanted": {"GET": "ops aud"},
    "api/v1/CELL/successor/soak-approval": {"POST": "lead"},
    "api/v1/CELL/successor/confirmation": {"POST": "lead"},
    "api/v1/CELL/frame": {"GET": "ops aud"},
    "api/v1/CELL/preview": {"POST": "ops"},
    "api/v1/CELL/reviewed": {"GET": "ops aud"},
    "api/v1/CELL/trials": {"POST": "ops"},
    "api/v1/CELL/trials/<id:id>": {"GET": READERS},
    "api/v1/CELL/trials/<id:id>/wanted": {"GET": "ops"},
    "api/v1/CELL/trials/<id:id>/scores": {"POST": "ops"},
    "api/v1/CELL/label-imports": {"GET": READERS},
    "api/v1/CELL/attestation": {"POST": "ops lead"},
    "api/v1/imports": {"GET": READERS},
    "api/v1/imports/<id:id>/withdrawal": {"GET": READERS, "POST": "ops"},
    "api/v1/reviews/next": {"POST": "rev"},
    "api/v1/reviews/<uuid:id>": {"POST": "rev", "DELETE": "rev"},
    "api/v1/reviews/<uuid:id>/critique": {"POST": "rev"},
    "api/v1/disputes": {"GET": "lead aud"},
    "api/v1/disputes/<id:id>": {"POST": "lead"},
    "api/v1/audit/export": {"GET": "aud"},
    "otlp/v1/traces": {"POST": "bot"},
    "otlp/v1/logs": {"POST": "bot"},
    "ofrep/v1/evaluate/flags/<path:key>": {"POST": f"bot {READERS}"},
    "metrics": {"GET": "ops aud"},
    **dict.fromkeys(["api/v1/schema", "healthz", "readyz", "login", "logout", "welcome/<token>"], OPEN),
    "password/<uidb64>/<token>": OPEN,
    "": {"GET": ALL},
    "tasks": {"GET": ALL},
    "tokens": {"GET": ALL, "POST": ALL},
    "tokens/<id:id>/revoke": {"GET": ALL, "POST": ALL},
    "people/<id:id>/deactivate": {"GET": "ops", "POST": "ops"},
    "people": {"GET": "ops", "POST": "ops"},
    "contract/applied": {"GET": READERS},
    "contract/download": {"GET": READERS},
    "contract": {"GET": "ops", "POST": "ops"},
    "upload": {"GET": "ops", "POST": "ops"},
    "uploads/<id:id>": {"GET": "ops", "POST": "ops"},
    "uploads/<id:id>/contract": {"GET": "ops"},
    "surfaces/<name:surface>": {"GET": READERS},
    "CELL": {"GET": READERS},
    "CELL/timeline": {"GET": READERS},
    "CELL/examples": {"GET": READERS},
    "CELL/mistakes": {"GET": READERS},
    "CELL/trials": {"GET": READERS},
    "CELL/trials/<id:id>": {"GET": READERS},
    "CELL/soak-approval": {"GET": "lead", "POST": "lead"},
    "CELL/confirmation": {"GET": "lead", "POST": "lead"},
    "CELL/bridge": {"GET": READERS},
    "CELL/successor/soak-approval": {"GET": "lead", "POST": "lead"},
    "CELL/successor/confirmation": {"GET": "lead", "POST": "lead"},
    "CELL/successor/bridge": {"GET": READERS},
    "CELL/successor/withdraw": {"GET": STOPPERS, "POST": STOPPERS},
    "CELL/stop": {"GET": STOPPERS, "POST": STOPPERS},
    "CELL/move": {"GET": "lead", "POST": "lead"},
    "CELL/attest": {"GET": "ops lead", "POST": "ops lead"},
    "review": {"GET": "rev", "POST": "rev"},
    "review/<uuid:id>": {"POST": "rev"},
    "disputes": {"GET": "lead", "POST": "lead"},
    "imports": {"GET": READERS},
    "imports/<id:id>": {"GET": READERS, "POST": "ops"},
    "workload": {"GET": f"rev {READERS}"},
    "history": {"GET": "aud"},
    "history/download": {"GET": "aud"},
    "history/as-of": {"GET": "aud"},
    "certificates/<id:id>": {"GET": READERS},
}
FILLERS = {
    "CELL": f"cells/{CELL}",
    "<uuid:id>": f"{'0' * 8}-0000-0000-0000-{'0' * 12}",
    "<id:id>": "1",
    "<path:key>": CELL,
    "<name:surface>": "reply",
}


def every_pattern(patterns, prefix=""):
    for one in patterns:
        if isinstance(one, URLResolver):
            yield from every_pattern(one.url_patterns, prefix + str(one.pattern))
        else:
            yield re.sub(r"cells/<name:judge>.*<name:surface>", "CELL", prefix + str(one.pattern))


def test_the_table_names_every_route_and_page():
    assert set(every_pattern(get_resolver().url_patterns)) == set(TABLE)


def outcome(reply):
    if reply.status_code == 401 or reply.get("Location", "").startswith("/login"):
        return "unknown"
    assert reply.status_code < 500
    return {403: "refused", 405: "no such method"}.get(reply.status_code, "let in")


@pytest.mark.parametrize("user", [*ROLES, None])
def test_each_role_reaches_what_the_table_says_and_nothing_else(api, user):
    api.apply()
    by_token = Client(headers={"Authorization": f"Bearer {api.token(user)}"} if user else {})
    by_session = api.browser(user) if user else Client()
    for pattern, methods in TABLE.items():
        if methods == OPEN:
            continue
        url = "/" + re.sub("|".join(FILLERS), lambda found: FILLERS[found[0]], pattern)
        right, wrong = (
            (by_token, by_session)
            if pattern.startswith(("api/", "metrics", "otlp/", "ofrep/"))
            else (by_session, by_token)
        )
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE"):
            found = outcome(right.generic(method, url))
            if method not in methods:
                assert found in ("no such method", "unknown"), (method, url)
                continue
            assert found == ("unknown" if not user else "let in" if user in methods[method].split() else "refused"), url
            assert outcome(wrong.generic(method, url)) == "unknown", url


def test_a_token_limited_to_a_surface_reaches_no_other(api):
    api.to_review()
    api.answer(item := api.next_item(), "unsure")
    dispute = api.ok("lead", "/disputes")["results"][0]["id"]
    for name in ROLES:
        api.tokens[name] = create_token(api.user(name), actor="test", surfaces=["elsewhere"])
    for user, path, body in [
        ("bot", f"/cells/{CELL}/grant", None),
        ("bot", "/reflections", call(500)),
        ("ops", "/contracts", contract()),
        ("lead", f"/cells/{CELL}/restart", {}),
        ("lead", f"/disputes/{dispute}", {"label": "pass"}),
        ("rev", "/reviews/next", {"cell": CELL}),
        ("rev", f"/reviews/{item['id']}/critique", {"right": True}),
        ("rev", f"/reviews/{item['id']}", {"labels": {"ok": "pass"}}),
        ("aud", "/audit/export", None),
    ]:
        assert api.send(user, path, body).json()["code"] == "other_surface", path
    assert api.ok("bot", "/calls", {"calls": [call(500)]})["rejected"][0]["code"] == "other_surface"
    assert api.ok("lead", "/cells")["results"] == api.ok("lead", "/disputes")["results"] == []
    assert api.ok("rev", "/reviews/next", {}) is None
    api.tokens["bot"] = create_token(api.user("bot"), actor="test", surfaces=["reply"])
    assert api.report([call(500)])["accepted"] == 1


def test_past_a_limit_comes_a_4xx_that_names_it(api, settings, monkeypatch, clock):
    monkeypatch.setattr("core.limits.BODY_BYTES", 2**20)
    monkeypatch.setattr("core.http.api.throttle.minute", 0)
    refusal = api.send("bot", "/calls", " " * 2**21).json()
    assert (refusal["status"], refusal["code"], "limit of 1 MiB" in refusal["detail"]) == (413, "body_too_large", True)
    settings.REQUESTS_PER_MINUTE = 2
    replies = [api.send("ops", "/cells") for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert ("2 requests a minute" in replies[2].json()["detail"], int(replies[2]["Retry-After"]) <= 60) == (True, True)
    clock.shift(60)
    assert api.send("ops", "/cells").status_code == 200


@pytest.mark.parametrize(
    "path", ["/cells?cursor=x", "/cells?cursor=cD14", "/cells/a/b/c/d", "/cells/A/b/c/%00", "/nothing"]
)
def test_a_bad_address_is_a_problem_document(api, path):
    reply = api.send("ops", path)
    assert (reply.status_code, reply["Content-Type"]) == (404, "application/problem+json")


def test_no_depth_of_nesting_causes_a_500(api):
    api.to_review()
    digest = api.ok("ops", f"/cells/{CELL}/frame")["results"][0]["digest"]
    for depth in range(700, 1000, 3):
        nested = "[" * depth + "]" * depth
        body = f'{{"model": "m", "scores": [{{"digest": "{digest}", "scores": {{"ok": {nested}}}}}]}}'
        assert api.send("ops", f"/cells/{CELL}/preview", body).status_code < 500
        assert api.send("lead", f"/cells/{CELL}/restart", f'{{"note": {nested}}}').status_code == 400


def test_probes_and_metrics_answer_by_ip_address_and_nothing_else_does(api):
    headers = {"Host": "10.0.0.7:8000", "Authorization": f"Bearer {api.token('aud')}"}
    paths = {"/healthz": 200, "/readyz": 200, "/metrics": 200, "/login": 400, "/api/v1/cells": 400}
    assert {path: Client().get(path, headers=headers).status_code for path in paths} == paths

"""Talking to a server that is older than this client. It refuses fields that it does not know, by name."""

import json
from typing import Any

import httpx

# `picked` must never be here: without it, an older server would count the call as evidence.
NEWER_FIELDS = ("order_digest", "setup_digest", "trace_id", "usage")


def refuses_newer_field(reply: httpx.Response) -> bool:
    """Say whether a reply refuses the request, or a call in it, for one of the newer fields."""
    can_refuse = reply.status_code == httpx.codes.BAD_REQUEST or reply.url.path.endswith("/api/v1/calls")
    return can_refuse and any(f"{name}: unknown key" in reply.text for name in NEWER_FIELDS)


def without_newer_fields(document: dict[str, Any]) -> dict[str, Any]:
    """Return a query, a body or a batch of calls as an older client would have sent it."""
    if "calls" in document:
        return {"calls": [without_newer_fields(call) for call in document["calls"]]}
    newer = (*NEWER_FIELDS, "prompt_sha256") if "setup_digest" in document else NEWER_FIELDS  # New to a preview alone.
    return {name: value for name, value in document.items() if name not in newer}


def older_body(body: bytes) -> bytes:
    return json.dumps(without_newer_fields(json.loads(body)), separators=(",", ":")).encode()

"""Grants as feature flags, over the OpenFeature Remote Evaluation Protocol. It has its own OpenAPI schema."""

import json
from typing import Any

from django.http import HttpRequest, JsonResponse

from core.accounts.roles import READERS, Role
from core.errors import Refusal
from core.http.api import Route, operation
from core.http.bodies import json_body
from grants.status import GrantStatus, grant_status
from judges.cells import unknown_cell
from judges.scales import as_text

CLAIMS = ("model", "fingerprint", "order_digest")
ERROR_CODES = {"invalid_json": "PARSE_ERROR", "invalid_context": "INVALID_CONTEXT", "unknown_cell": "FLAG_NOT_FOUND"}


def evaluate(cell: str, context: dict[str, Any]) -> GrantStatus:
    """Read the grant for the judge that the context describes. One that is left in doubt has none."""
    if not cell.isprintable():
        raise unknown_cell(cell)
    # As text, so that a null cannot pass for a claim that was left out.
    claims = {name: as_text(context[name]) for name in CLAIMS if name in context}
    grant = grant_status(cell, **{"model": ""} | claims)
    return grant if "model" in claims else grant.model_copy(update={"reason": "model_required"})


class Flag(Route):
    schema = None

    @operation(Role.PRODUCER, *READERS, name="evaluate_flag", reply=None, checks_token_scope=True)
    def post(self, request: HttpRequest, key: str) -> JsonResponse:
        self.token_scope.require(key)
        body = json_body(request)
        if not isinstance(body, dict) or not isinstance(context := body.get("context", {}), dict):
            raise Refusal("invalid_context", 'Send {"context": {"model": …, "fingerprint": …}}.')
        grant = evaluate(key, context)
        reply = {
            "key": key,
            "value": grant.granted,
            "reason": "TARGETING_MATCH",  # Never DISABLED, on which a provider may give the caller's default.
            "variant": "granted" if grant.granted else "not_granted",
            "metadata": grant.model_dump(exclude={"granted"}, exclude_none=True),
        }
        return JsonResponse(reply, headers={"Cache-Control": "no-store"})

    def handle_exception(self, exc: Exception) -> Any:
        """Add the protocol's fields to the usual problem."""
        response = super().handle_exception(exc)
        problem = json.loads(response.content)
        failure = {"errorCode": ERROR_CODES.get(problem["code"], "GENERAL"), "errorDetails": problem["detail"]}
        response.content = json.dumps(problem | failure | {"key": self.kwargs["key"]})
        response["Content-Type"] = "application/json"
        return response

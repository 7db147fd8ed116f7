"""Errors as RFC 9457 problem documents."""

import logging
from http import HTTPStatus
from typing import Any

from django.db import DatabaseError, OperationalError
from django.http import JsonResponse
from pydantic import BaseModel
from rest_framework.exceptions import APIException

from core import writability
from core.errors import Refusal
from core.validation import too_deep

log = logging.getLogger(__name__)

PROBLEM = "application/problem+json"


class Problem(BaseModel):
    type: str
    title: str
    status: int
    code: str
    detail: str


def problem(status: int, code: str, detail: str, **extra: Any) -> JsonResponse:
    body = Problem(type="about:blank", title=HTTPStatus(status).phrase, status=status, code=code, detail=detail)
    response = JsonResponse(body.model_dump() | extra, status=status, content_type=PROBLEM)
    if status == HTTPStatus.UNAUTHORIZED:
        response["WWW-Authenticate"] = "Bearer"
    if "retry_after" in extra:
        response["Retry-After"] = extra["retry_after"]
    return response


def problem_for(error: Exception) -> JsonResponse:
    """The reply for an error that a route expects. Any other is a bug, and is raised again."""
    if isinstance(error, RecursionError):  # A body that was just shallow enough to parse.
        error = too_deep()
    if isinstance(error, Refusal):
        return problem(error.status, error.code, error.detail, **error.extra)
    if isinstance(error, APIException):
        return problem(error.status_code, error.default_code, str(error.detail))
    if isinstance(error, DatabaseError) and (fault := writability.fault_behind(error)):
        log.error("The database refused a request: %s", error)
        return problem(503, "unavailable", f"The request failed, since {fault}. Send it again later.")
    if isinstance(error, OperationalError):
        log.error("The database refused a request: %s", error)
        return problem(503, "unavailable", "The database is busy or unreachable. Send the request again.")
    raise error

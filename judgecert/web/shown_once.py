"""Showing a secret once, after a redirect, so that a reload neither makes another nor shows it again.

It waits in the browser's own cookie for that one request, and is never stored on the server.
"""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

COOKIE, LASTS_SECONDS = "judgecert_once", 60


def redirect_with_secret(request: HttpRequest, secret: str) -> HttpResponse:
    response = redirect(request.path)
    response.set_signed_cookie(
        COOKIE,
        secret,
        salt=str(request.user.pk),
        max_age=LASTS_SECONDS,
        path=request.path,
        secure=request.is_secure(),
        httponly=True,
        samesite="Strict",
    )
    return response


def page_with_secret(request: HttpRequest, draw: Callable[[str | None], HttpResponse]) -> HttpResponse:
    secret = request.get_signed_cookie(COOKIE, None, salt=str(request.user.pk), max_age=LASTS_SECONDS)
    response = draw(secret)
    if secret:
        response.delete_cookie(COOKIE, path=request.path)
    return response

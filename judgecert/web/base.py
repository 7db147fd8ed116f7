"""The base of every page: the role check, and refusals shown as pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.views.decorators.http import require_http_methods
from django_htmx.http import HttpResponseClientRedirect

from core.accounts.access import require
from core.accounts.roles import Role
from core.errors import Refusal
from core.http.problems import problem

View = Callable[..., HttpResponseBase]


def page(*roles: Role, methods: tuple[str, ...] = ("GET", "HEAD")) -> Callable[[View], View]:
    """Declare a page for `roles`. The view is called with the request and the logged-in user."""

    def declare(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, **path: Any) -> HttpResponseBase:
            if not request.user.is_authenticated:
                return _to_login(request)
            try:
                require(request.user, roles)
                response = view(request, request.user, **path)
            except Refusal as refusal:
                response = refused(request, refusal.status, refusal.code, refusal.detail)
            add_never_cache_headers(response)
            return response

        return require_http_methods(methods)(guarded)

    return declare


FORM = ("GET", "HEAD", "POST")
ACTION = ("POST",)


def form_page(
    request: HttpRequest, template: str, context: dict[str, Any], submit: Callable[[], HttpResponseBase | None]
) -> HttpResponseBase:
    """Show a form, calling `submit` on a POST. A refusal is shown on the form, with what was typed kept."""
    if request.method == "POST":
        try:
            if response := submit():
                return response
        except Refusal as refusal:
            return render(request, template, context | {"error": refusal.detail}, status=refusal.status)
    return render(request, template, context)


def filled(fields: QueryDict, *names: str) -> dict[str, str]:
    """The named fields that are not empty, ready to be validated as a route's body would be."""
    return {name: value for name in names if (value := fields.get(name))}


def _to_login(request: HttpRequest) -> HttpResponse:
    back = request.get_full_path() if request.method == "GET" else "/"
    response = redirect_to_login(back)
    return HttpResponseClientRedirect(response.url) if "HX-Request" in request.headers else response


def refused(request: HttpRequest, status: int, code: str, detail: str) -> HttpResponse:
    if request.path.startswith("/api/"):
        return problem(status, code, detail)
    return render(request, "refused.html", {"status": status, "detail": detail}, status=status)


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    # Not a page: this runs before the session is loaded when the host is wrong.
    detail = "The request is malformed, too large, or for a host that JUDGECERT_URL does not name."
    return problem(400, "bad_request", detail)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refused(request, 404, "not_found", "There is nothing at this address.")


def server_error(request: HttpRequest) -> HttpResponse:
    return problem(500, "server_error", "Something went wrong on the server. Its log has the details.")

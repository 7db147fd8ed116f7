"""The base of every page: the role check, and refusals shown as pages."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect, QueryDict
from django.http.response import HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme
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
                return _to_login(request, can_return="GET" in methods)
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


def filled(fields: QueryDict, *names: str) -> dict[str, str]:
    """The named fields that are not empty, ready to be validated as a route's body would be."""
    return {name: value for name in names if (value := fields.get(name))}


def _to_login(request: HttpRequest, *, can_return: bool) -> HttpResponse:
    if request.method == "POST" and _is_from_a_page(request):
        messages.warning(request, "Your login had ended, so nothing was done. Log in to get back what you typed.")
    back = request.get_full_path() if can_return else "/"
    return _to_whole_page(request, redirect_to_login(back).url)


def _to_whole_page(request: HttpRequest, url: str) -> HttpResponse:
    """Redirect. htmx would follow an ordinary one by itself, and show only a part of where it led."""
    return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else HttpResponseRedirect(url)


def _is_from_a_page(request: HttpRequest) -> bool:
    """Whether a person will see the answer. The desk's script, which sends things again, tells them itself."""
    return "X-Desk" not in request.headers


def stale_token(request: HttpRequest, reason: str = "") -> HttpResponse:
    """Answer a POST that failed the CSRF check. Logging in from another tab is enough to cause that."""
    page_it_was_on = request.headers.get("Referer", "")
    is_ours = url_has_allowed_host_and_scheme(page_it_was_on, {request.get_host()})
    if is_ours and "token" in reason and _is_from_a_page(request):
        messages.warning(request, "Nothing was done: the page was older than your login. Check it, and send it again.")
        return _to_whole_page(request, page_it_was_on)
    detail = f"Nothing was done: the form did not come from this site, or the browser keeps no cookies. ({reason})"
    return refused(request, 403, "forbidden", detail)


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

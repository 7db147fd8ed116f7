"""What holds for every request, whoever sends it."""

from collections.abc import Callable

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect
from django.middleware.common import CommonMiddleware
from django.shortcuts import render

from core import limits
from core.http.bodies import too_large
from core.http.problems import problem_for

Handler = Callable[[HttpRequest], HttpResponse]

# Pages show text that models and strangers wrote, so nothing inline may run and nothing remote may load.
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    def add_header(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = POLICY
        return response

    return add_header


def body_limit(get_response: Handler) -> Handler:
    """Before anything reads the body: Django would spool an upload of any size to disk, even a stranger's."""

    def check(request: HttpRequest) -> HttpResponse:
        declared = request.META.get("CONTENT_LENGTH") or ""
        if declared.isdecimal() and int(declared) > limits.BODY_BYTES:
            if "text/html" in request.headers.get("Accept", ""):  # A browser sent a form.
                return render(request, "too_large.html", {"mebibytes": limits.BODY_BYTES // 2**20}, status=413)
            return problem_for(too_large())
        return get_response(request)

    return check


class HostCheck(CommonMiddleware):
    """Load balancers and Prometheus ask by IP address, which JUDGECERT_URL cannot name."""

    def process_request(self, request: HttpRequest) -> HttpResponsePermanentRedirect | None:
        return None if request.path in settings.PROBE_PATHS else super().process_request(request)

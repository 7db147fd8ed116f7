"""Probes for a load balancer. They say nothing about the site's contents, so they need no token."""

from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse

from core import writability
from core.models import Job


def healthz(request: HttpRequest) -> HttpResponse:
    return HttpResponse("ok\n", content_type="text/plain")


def readyz(request: HttpRequest) -> HttpResponse:
    """Ready means that the database answers and can be written to. The broker only hurries jobs, so it is not asked."""
    try:
        Job.objects.exists()
        fault = writability.fault()
    except DatabaseError:
        fault = "the database is unreachable"
    return HttpResponse(f"{fault}\n", status=503, content_type="text/plain") if fault else healthz(request)

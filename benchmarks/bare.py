"""The product, with two views added: a bare one as the baseline for hot paths, and one that runs a long operation."""

import sys
from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, JsonResponse

from judgecert import wsgi
from judgecert.bootstrap import start_django


def bare(request: HttpRequest, name: str) -> JsonResponse:
    from judges.models import Cell

    return JsonResponse({"revision": Cell.objects.get(name=name).revision})


def perform(request: HttpRequest, name: str, size: str) -> JsonResponse:
    from benchmarks import operations

    operations.perform(name, size)
    return JsonResponse({})


def create() -> WSGIHandler:
    application = wsgi.create()
    from django.urls import path

    from judgecert import urls

    routes: list[Any] = urls.urlpatterns
    routes.insert(0, path("bare/<path:name>", bare))
    routes.append(path("perform/<name>/<size>", perform))
    return application


if __name__ == "__main__":
    start_django()
    from judgecert import server

    server.run("127.0.0.1", int(sys.argv[1]), workers=1, application="benchmarks.bare:create")

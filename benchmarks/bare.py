"""The product, with one bare view added beside its routes: the baseline for the hot paths."""

import sys
from typing import Any

from django.core.handlers.wsgi import WSGIHandler
from django.http import HttpRequest, JsonResponse

from judgecert import wsgi
from judgecert.bootstrap import start_django


def bare(request: HttpRequest, name: str) -> JsonResponse:
    from judges.models import Cell

    return JsonResponse({"revision": Cell.objects.get(name=name).revision})


def create() -> WSGIHandler:
    application = wsgi.create()
    from django.urls import path

    from judgecert import urls

    routes: list[Any] = urls.urlpatterns
    routes.insert(0, path("bare/<path:name>", bare))
    return application


if __name__ == "__main__":
    start_django()
    from judgecert import server

    server.run("127.0.0.1", int(sys.argv[1]), workers=1, application="benchmarks.bare:create")
